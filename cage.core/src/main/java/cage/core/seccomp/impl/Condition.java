package cage.core.seccomp.impl;

/**
 * A test of one 32-bit half of a call's argument.
 *
 * <p>The kernel drops the upper half of a register that it reads as an {@code int}. A filter that compared all 64 bits
 * would let {@code ioctl(fd, 1L << 32 | TIOCSTI)} through, so only pointers have their upper half tested.
 *
 * @param offset where the half is in {@code struct seccomp_data}
 * @param comparison the jump instruction that compares it
 * @param value what it is compared with
 * @param expected the result of the comparison with which the condition holds
 */
record Condition(int offset, int comparison, int value, boolean expected) {
    /** Returns the lower half of an argument, counted from 0. */
    static Word arg(int index) {
        return new Word(16 + 8 * index);
    }

    /** Returns the upper half of an argument. */
    static Word upperHalfOfArg(int index) {
        return new Word(20 + 8 * index);
    }

    /** Half an argument. Comparisons are unsigned. */
    record Word(int offset) {
        Condition is(int value) {
            return new Condition(offset, Assembler.IF_EQUAL, value, true);
        }

        Condition isNot(int value) {
            return new Condition(offset, Assembler.IF_EQUAL, value, false);
        }

        Condition atLeast(int value) {
            return new Condition(offset, Assembler.IF_AT_LEAST, value, true);
        }

        Condition below(int value) {
            return new Condition(offset, Assembler.IF_AT_LEAST, value, false);
        }

        Condition hasAnyOf(int bits) {
            return new Condition(offset, Assembler.IF_ANY_BIT, bits, true);
        }

        Condition hasNoneOf(int bits) {
            return new Condition(offset, Assembler.IF_ANY_BIT, bits, false);
        }
    }
}
