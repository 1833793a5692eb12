package cage.api;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One thing that a command met in its sandbox and would not have met outside. Its texts are raw, and hostile. */
public final class Finding {
    /** What was met. Later releases may add kinds. */
    public static final class Kind extends Named {
        /** A file, folder or socket that the host has and the sandbox does not show. */
        public static final Kind HIDDEN_PATH = new Kind("hidden-path");

        /** A change to a file or folder that the caller could have made. */
        public static final Kind REFUSED_WRITE = new Kind("refused-write");

        /** A system call that the filter denied. */
        public static final Kind DENIED_CALL = new Kind("denied-call");

        /** A connection, a port or the lookup of a name. */
        public static final Kind NETWORK = new Kind("network");

        /** A limit, or the size of a tmpfs. */
        public static final Kind CAP = new Kind("cap");

        private Kind(String name) {
            super(name);
        }
    }

    private final Kind kind;
    private final String subject;
    private final String detail;
    private final List<Suggestion> remedy;
    private final @Nullable String warning;
    private final boolean withheld;
    private final boolean minor;

    private Finding(Builder builder) {
        kind = builder.kind;
        subject = builder.subject;
        detail = builder.detail;
        remedy = builder.remedy;
        warning = builder.warning;
        withheld = builder.withheld;
        minor = builder.minor;
    }

    /** Starts one that has no remedy. */
    public static Builder builder(Kind kind, String subject, String detail) {
        return new Builder(kind, subject, detail);
    }

    /** Returns what was met. */
    public Kind kind() {
        return kind;
    }

    /** Returns the path inside the sandbox, the call, the address or the name of the limit. */
    public String subject() {
        return subject;
    }

    /** Returns what happened, and what to do if no option helps. */
    public String detail() {
        return detail;
    }

    /** Returns the options that together would remove it, or none. */
    public List<Suggestion> remedy() {
        return remedy;
    }

    /** Returns what the remedy would hand to the command, where that needs saying. */
    public Optional<String> warning() {
        return Optional.ofNullable(warning);
    }

    /** Returns whether the remedy hands over too much to be among {@link Examination#suggestions()}. */
    public boolean withheld() {
        return withheld;
    }

    /** Returns whether programs usually do without it. Its remedy is then not suggested either. */
    public boolean minor() {
        return minor;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Finding that
                && kind.equals(that.kind)
                && subject.equals(that.subject)
                && detail.equals(that.detail)
                && remedy.equals(that.remedy)
                && Objects.equals(warning, that.warning)
                && withheld == that.withheld
                && minor == that.minor;
    }

    @Override
    public int hashCode() {
        return Objects.hash(kind.name(), subject, detail, remedy, warning, withheld, minor);
    }

    /** Returns the kind, the subject and the detail as one printable line. */
    @Override
    public String toString() {
        return kind.name().replace('-', ' ') + " " + ExaminationText.shown(subject) + ": " + Text.printable(detail);
    }

    /** Builds one. */
    public static final class Builder {
        private final Kind kind;
        private final String subject;
        private final String detail;
        private List<Suggestion> remedy = List.of();
        private @Nullable String warning;
        private boolean withheld;
        private boolean minor;

        private Builder(Kind kind, String subject, String detail) {
            this.kind = Objects.requireNonNull(kind, "kind");
            this.subject = Objects.requireNonNull(subject, "subject");
            this.detail = Objects.requireNonNull(detail, "detail");
        }

        /** Sets the options that together would remove it. */
        public Builder remedy(List<Suggestion> options) {
            remedy = List.copyOf(options);
            return this;
        }

        /** Says what the remedy would hand over, and whether that is too much to suggest. */
        public Builder warning(String text, boolean withhold) {
            warning = Objects.requireNonNull(text, "text");
            withheld = withhold;
            return this;
        }

        /** Says whether programs usually do without it. */
        public Builder minor(boolean value) {
            minor = value;
            return this;
        }

        /** Returns the finding. */
        public Finding build() {
            return new Finding(this);
        }
    }
}
