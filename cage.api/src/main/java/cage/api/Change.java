package cage.api;

import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One path that a sandbox changed in a copy-on-write folder. Two are equal if their paths and kinds are. */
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

    /** What is at a path. Compare with {@code equals}; later releases may add types. */
    public static final class Type extends Named {
        /** A regular file. */
        public static final Type FILE = new Type("file");

        /** A folder. What is in it has changes of its own. */
        public static final Type FOLDER = new Type("folder");

        /** A symbolic link. */
        public static final Type LINK = new Type("link");

        /** A FIFO, socket or device, which can only be removed. */
        public static final Type SPECIAL = new Type("special");

        private Type(String name) {
            super(name);
        }
    }

    /**
     * How a change could act on the host with nobody running it on purpose. Compare with {@code equals}; later releases
     * may add risks.
     */
    public static final class Risk extends Named {
        /** Git would run it as a hook. */
        public static final Risk GIT_HOOK = new Risk("git-hook");

        /** It gives git a setting that is not known to be harmless, or another folder to take settings from. */
        public static final Risk GIT_SETTING = new Risk("git-setting");

        /** It is a link to a path of the host that the sandbox could not see. */
        public static final Risk OUTSIDE_LINK = new Risk("outside-link");

        private Risk(String name) {
            super(name);
        }
    }

    /** Builds a {@link Change}. */
    public static final class Builder {
        private final String path;
        private final Kind kind;
        private Type type = Type.FILE;
        private boolean executable;
        private @Nullable String linkTarget;
        private @Nullable Risk risk;
        private @Nullable Path hostPath;
        private @Nullable Change before;

        private Builder(String path, Kind kind) {
            this.path = Objects.requireNonNull(path, "path");
            this.kind = Objects.requireNonNull(kind, "kind");
        }

        /** Sets {@link Change#type()}. The default is a file. */
        public Builder type(Type value) {
            type = Objects.requireNonNull(value, "type");
            return this;
        }

        /** Sets {@link Change#executable()}. */
        public Builder executable(boolean value) {
            executable = value;
            return this;
        }

        /** Sets {@link Change#linkTarget()}. */
        public Builder linkTarget(String value) {
            linkTarget = Objects.requireNonNull(value, "linkTarget");
            return this;
        }

        /** Sets {@link Change#risk()}. */
        public Builder risk(Risk value) {
            risk = Objects.requireNonNull(value, "risk");
            return this;
        }

        /** Sets {@link Change#hostPath()}. */
        public Builder hostPath(Path value) {
            hostPath = Objects.requireNonNull(value, "hostPath");
            return this;
        }

        /** Sets {@link Change#before()}. */
        public Builder before(Change value) {
            before = Objects.requireNonNull(value, "before");
            return this;
        }

        /** Returns the change. */
        public Change build() {
            return new Change(this);
        }
    }

    private final String path;
    private final Kind kind;
    private final Type type;
    private final boolean executable;
    private final @Nullable String linkTarget;
    private final @Nullable Risk risk;
    private final @Nullable Path hostPath;
    private final @Nullable Change before;

    private Change(Builder builder) {
        path = builder.path;
        kind = builder.kind;
        type = builder.type;
        executable = builder.executable;
        linkTarget = builder.linkTarget;
        risk = builder.risk;
        hostPath = builder.hostPath;
        before = builder.before;
    }

    /** Returns a change of a regular file. */
    public static Change of(String path, Kind kind) {
        return builder(path, kind).build();
    }

    /** Returns a builder. */
    public static Builder builder(String path, Kind kind) {
        return new Builder(path, kind);
    }

    /** Returns the absolute path inside the sandbox. The program chose it: see {@link Text#printable}. */
    public String path() {
        return path;
    }

    /** Returns how it changed. */
    public Kind kind() {
        return kind;
    }

    /** Returns what the program left at the path, or what it removed. */
    public Type type() {
        return type;
    }

    /** Returns whether the program left a regular file that its owner may execute. */
    public boolean executable() {
        return executable;
    }

    /** Returns where an added or modified link points. The program chose it: see {@link Text#printable}. */
    public Optional<String> linkTarget() {
        return Optional.ofNullable(linkTarget);
    }

    /** Returns why this change is applied only after {@link Changes#trust}, or empty if it needs no trust. */
    public Optional<Risk> risk() {
        return Optional.ofNullable(risk);
    }

    /** Returns the path of the host that applying it changes. Every change that cage lists has one. */
    public Optional<Path> hostPath() {
        return Optional.ofNullable(hostPath);
    }

    /**
     * Returns what the checkpoint had at a path that {@link Changes#since} lists as modified or removed. It is described
     * as the change that would add it.
     */
    public Optional<Change> before() {
        return Optional.ofNullable(before);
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
