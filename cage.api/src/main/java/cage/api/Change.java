package cage.api;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One path that a sandbox changed in a copy-on-write folder. */
public final class Change {
    /** How a path changed. Compare with {@code equals}; later releases may add kinds. */
    public static final class Kind extends Named {
        /** The host does not have it. */
        public static final Kind ADDED = new Kind("added");

        /** Its content, type or permissions differ from the host's. */
        public static final Kind MODIFIED = new Kind("modified");

        /** Only the host has it. */
        public static final Kind REMOVED = new Kind("removed");

        private Kind(String name) {
            super(name);
        }
    }

    private final String path;
    private final Kind kind;

    private Change(String path, Kind kind) {
        this.path = path;
        this.kind = kind;
    }

    /** Returns a change. */
    public static Change of(String path, Kind kind) {
        return new Change(Objects.requireNonNull(path, "path"), Objects.requireNonNull(kind, "kind"));
    }

    /** Returns the absolute path inside the sandbox. The program chose it: see {@link Text#printable}. */
    public String path() {
        return path;
    }

    /** Returns how it changed. */
    public Kind kind() {
        return kind;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Change that && path.equals(that.path) && kind.equals(that.kind);
    }

    @Override
    public int hashCode() {
        return Objects.hash(path, kind);
    }

    @Override
    public String toString() {
        return kind + " " + Text.printable(path);
    }
}
