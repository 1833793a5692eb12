package cage.core.seccomp.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.core.host.Architecture;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;

/** Runs a filter as the kernel would. It shares no constant with the compiler. */
final class Interpreter {
    static final int ALLOW = 0x7fff0000;
    static final int KILL = 0x80000000;
    static final int EPERM = errno(1);
    static final int ENOSYS = errno(38);

    /** What a run returned, how many instructions it took, and whether it looked at an argument. */
    record Run(int action, int steps, boolean readArgument) {}

    private static final Map<Architecture, Map<String, Integer>> NUMBERS = new HashMap<>();

    private final Architecture architecture;
    private final ByteBuffer program;

    Interpreter(Architecture architecture, byte[] program) {
        assertThat(program.length % 8).isZero();
        assertThat(program.length / 8).isBetween(1, 4096);
        this.architecture = architecture;
        this.program = ByteBuffer.wrap(program).order(ByteOrder.nativeOrder());
    }

    static Interpreter of(FilterSpec spec) {
        return new Interpreter(spec.architecture(), SyscallFilter.compile(spec));
    }

    static int errno(int number) {
        return 0x50000 + number;
    }

    static Map<String, Integer> numbers(Architecture architecture) {
        return NUMBERS.computeIfAbsent(architecture, SyscallTable::of);
    }

    int action(String call, long... arguments) {
        return run(numbers(architecture).get(call), arguments).action();
    }

    Run run(int number, long... arguments) {
        return runAs(architecture == Architecture.X86_64 ? 0xc000003e : 0xc00000b7, number, arguments);
    }

    Run runAs(int auditCode, int number, long... arguments) {
        ByteBuffer data = ByteBuffer.allocate(64).order(ByteOrder.nativeOrder());
        data.putInt(number).putInt(auditCode).putLong(0);
        for (long argument : arguments) {
            data.putLong(argument);
        }
        int word = 0;
        boolean readArgument = false;
        for (int at = 0, steps = 1; ; at += 8, steps++) {
            int code = program.getShort(at);
            int operand = program.getInt(at + 4);
            int ifTrue = 8 * Byte.toUnsignedInt(program.get(at + 2));
            int ifFalse = 8 * Byte.toUnsignedInt(program.get(at + 3));
            switch (code) {
                case 0x05 -> at += 8 * operand;
                case 0x15 -> at += word == operand ? ifTrue : ifFalse;
                case 0x35 -> at += Integer.compareUnsigned(word, operand) >= 0 ? ifTrue : ifFalse;
                case 0x45 -> at += (word & operand) != 0 ? ifTrue : ifFalse;
                case 0x20 -> {
                    word = data.getInt(operand);
                    readArgument |= operand >= 8;
                }
                case 0x06 -> {
                    return new Run(operand, steps, readArgument);
                }
                default -> throw new AssertionError("unknown instruction " + code);
            }
        }
    }
}
