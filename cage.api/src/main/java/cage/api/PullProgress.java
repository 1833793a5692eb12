package cage.api;

import java.util.Objects;

/** How far a pull has come with one layer. */
public final class PullProgress {
    /** What is being done with a layer. It passes these in their order, and may leave some out. */
    public static final class Phase extends Named {
        /** Its turn has not come. */
        public static final Phase WAITING = new Phase("waiting");

        /** It is being downloaded or copied. */
        public static final Phase FETCHING = new Phase("fetching");

        /** It is being written into the root. */
        public static final Phase UNPACKING = new Phase("unpacking");

        /** It is in the root. */
        public static final Phase DONE = new Phase("done");

        private Phase(String name) {
            super(name);
        }
    }

    private final int layer;
    private final String digest;
    private final Phase phase;
    private final long done;
    private final long size;

    private PullProgress(int layer, String digest, Phase phase, long done, long size) {
        this.layer = layer;
        this.digest = Objects.requireNonNull(digest, "digest");
        this.phase = Objects.requireNonNull(phase, "phase");
        this.done = done;
        this.size = size;
    }

    /** Returns a report. */
    public static PullProgress of(int layer, String digest, Phase phase, long done, long size) {
        return new PullProgress(layer, digest, phase, done, size);
    }

    /** Returns the layer's place in the image, from 0. An image can have the same layer twice. */
    public int layer() {
        return layer;
    }

    /** Returns the layer's digest. */
    public String digest() {
        return digest;
    }

    /** Returns the phase. */
    public Phase phase() {
        return phase;
    }

    /** Returns how many of the layer's bytes have been through this phase. */
    public long done() {
        return done;
    }

    /** Returns the layer's size in bytes, as it is stored. */
    public long size() {
        return size;
    }

    @Override
    public String toString() {
        return digest + " " + phase + " " + done + "/" + size;
    }
}
