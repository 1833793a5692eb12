package cage.core.seccomp.impl;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Writes a classic BPF program from its last instruction to its first. Jumps only go forward, so each target exists
 * before the jump to it and nothing needs patching. A label is an instruction's distance from the end.
 * An instruction that would do what one already does, and go on at the same places, is not written again.
 */
final class Assembler {
    static final int IF_EQUAL = 0x15;
    static final int IF_AT_LEAST = 0x35;
    static final int IF_ANY_BIT = 0x45;

    private static final int JUMP = 0x05;
    private static final int RETURN = 0x06;
    private static final int LOAD = 0x20;

    private static final int MAX_INSTRUCTIONS = 4096;
    /** What the 8 bits of a conditional jump can skip, less the one instruction that its other branch may add. */
    private static final int REACH = 254;

    private final long[] instructions = new long[MAX_INSTRUCTIONS];
    private final Map<List<Integer>, Integer> written = new HashMap<>();
    private int size;

    /** Returns the label of an instruction that ends the program with the action. */
    int end(int action) {
        return instruction(RETURN, action, 0, 0);
    }

    /** Loads a word of {@code struct seccomp_data}, then goes on at {@code next}. */
    int load(int offset, int next) {
        return instruction(LOAD, offset, next, next);
    }

    /** Compares the loaded word with a value, and goes on at one of two labels. */
    int branch(int comparison, int value, int ifTrue, int ifFalse) {
        return instruction(comparison, value, ifTrue, ifFalse);
    }

    /** Returns the array of {@code struct sock_filter}, which starts with the instruction written last. */
    byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate(size * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        for (int label = size - 1; label >= 0; label--) {
            bytes.putLong(instructions[label]);
        }
        return bytes.array();
    }

    private int instruction(int code, int operand, int ifTrue, int ifFalse) {
        List<Integer> key = List.of(code, operand, ifTrue, ifFalse);
        Integer label = written.get(key);
        if (label == null) {
            label = write(code, operand, ifTrue, ifFalse);
            written.put(key, label);
        }
        return label;
    }

    private int write(int code, int operand, int ifTrue, int ifFalse) {
        if (code == LOAD && distanceTo(ifTrue) > 0) {
            jump(ifTrue);
        }
        if (code == LOAD || code == RETURN) {
            return emit(code, 0, 0, operand);
        }
        int nearTrue = distanceTo(ifTrue) > REACH ? jump(ifTrue) : ifTrue;
        int nearFalse = distanceTo(ifFalse) > REACH ? jump(ifFalse) : ifFalse;
        return emit(code, distanceTo(nearTrue), distanceTo(nearFalse), operand);
    }

    private int jump(int target) {
        return emit(JUMP, 0, 0, distanceTo(target));
    }

    private int distanceTo(int label) {
        return size - 1 - label;
    }

    private int emit(int code, long skipIfTrue, long skipIfFalse, long operand) {
        instructions[size] = code | skipIfTrue << 16 | skipIfFalse << 24 | operand << 32;
        return size++;
    }
}
