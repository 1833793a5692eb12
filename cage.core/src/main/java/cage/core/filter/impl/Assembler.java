package cage.core.filter.impl;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;

/**
 * Writes a classic BPF program from its last instruction to its first. Jumps only go forward, so each target exists
 * before the jump to it and nothing needs patching. A label is an instruction's distance from the end.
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
    private final Map<Integer, Integer> returns = new HashMap<>();
    private int size;

    /** Returns the label of an instruction that ends the program with the action. Each action gets only one. */
    int end(int action) {
        Integer label = returns.get(action);
        if (label == null) {
            label = emit(RETURN, 0, 0, action);
            returns.put(action, label);
        }
        return label;
    }

    /** Loads a word of {@code struct seccomp_data}, then goes on at {@code next}. */
    int load(int offset, int next) {
        if (distanceTo(next) > 0) {
            jump(next);
        }
        return emit(LOAD, 0, 0, offset);
    }

    /** Compares the loaded word with a value, and goes on at one of two labels. */
    int branch(int comparison, int value, int ifTrue, int ifFalse) {
        int nearTrue = distanceTo(ifTrue) > REACH ? jump(ifTrue) : ifTrue;
        int nearFalse = distanceTo(ifFalse) > REACH ? jump(ifFalse) : ifFalse;
        return emit(comparison, distanceTo(nearTrue), distanceTo(nearFalse), value);
    }

    /** Returns the array of {@code struct sock_filter}, which starts with the instruction written last. */
    byte[] toBytes() {
        ByteBuffer bytes = ByteBuffer.allocate(size * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        for (int label = size - 1; label >= 0; label--) {
            bytes.putLong(instructions[label]);
        }
        return bytes.array();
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
