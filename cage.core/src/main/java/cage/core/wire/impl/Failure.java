package cage.core.wire.impl;

/**
 * A report that a step failed.
 *
 * @param index of the mount, stream, controller or resource, where the step has several
 * @param path the program that was tried, or the PATH that was searched
 * @param missing the interpreter or loader that the program lacks
 */
public record Failure(Step step, int errno, int index, String path, String missing) {
    /** Reads one. */
    @SuppressWarnings("EnumOrdinal") // the order is the protocol
    public static Failure read(Fields fields) {
        int step = fields.takeInt();
        if (step < 0 || step >= Step.values().length) {
            throw new IllegalArgumentException("unknown step " + step);
        }
        return new Failure(
                Step.values()[step], fields.takeInt(), fields.takeInt(), fields.takeText(), fields.takeText());
    }
}
