package cage.api;

import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Something that a policy puts at a path inside the sandbox. The methods of {@link SandboxPolicy.Builder} make them. */
public final class Mount {
    /** What a mount is. Compare with {@code equals}; later releases may add kinds. */
    public static final class Kind extends Named {
        /** A host file or folder that cannot be changed, its submounts included. */
        public static final Kind READ_ONLY = new Kind("ro");

        /** A host file or folder that can be changed. */
        public static final Kind WRITABLE = new Kind("rw");

        /** A host folder whose changes go to a private layer. */
        public static final Kind COPY_ON_WRITE = new Kind("cow");

        /** An empty folder in memory. */
        public static final Kind TMPFS = new Kind("tmpfs");

        private Kind(String name) {
            super(name);
        }
    }

    private final Kind kind;
    private final @Nullable HostPath source;
    private final String target;
    private final OptionalLong size;

    Mount(Kind kind, @Nullable HostPath source, String target, OptionalLong size) {
        this.kind = kind;
        this.source = source;
        this.target = Checks.sandboxPath("a mount target", target);
        this.size = size;
        if (this.target.equals("/")) {
            throw new IllegalArgumentException("a mount target must not be \"/\": give a whole root as rootfs");
        }
    }

    /** Returns the kind. */
    public Kind kind() {
        return kind;
    }

    /** Returns what is mounted, or empty for a tmpfs. */
    public Optional<HostPath> source() {
        return Optional.ofNullable(source);
    }

    /** Returns the absolute path inside the sandbox. */
    public String target() {
        return target;
    }

    /** Returns the size in bytes of a tmpfs, or empty for another kind. */
    public OptionalLong size() {
        return size;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Mount that
                && kind.equals(that.kind)
                && Objects.equals(source, that.source)
                && target.equals(that.target)
                && size.equals(that.size);
    }

    @Override
    public int hashCode() {
        return Objects.hash(kind, source, target, size);
    }

    @Override
    public String toString() {
        return Text.printable(
                kind + " " + (source != null ? source : Units.formatSize(size.orElse(0))) + " at " + target);
    }
}
