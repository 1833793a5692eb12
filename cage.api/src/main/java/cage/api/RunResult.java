package cage.api;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The outcome and the captured output of a run. The output is the program's: treat it as hostile. */
public final class RunResult {
    /** A private copy that nothing changes. */
    private final Builder values;

    private RunResult(Builder values) {
        this.values = values;
    }

    /** Returns a builder that starts from this outcome and no output. */
    public static Builder builder(Outcome outcome) {
        return new Builder().outcome(outcome);
    }

    /** Returns a builder that starts from this result. */
    public Builder toBuilder() {
        return new Builder(values);
    }

    /** Returns how the run ended. */
    public Outcome outcome() {
        return values.outcome;
    }

    /** Returns a copy of the captured stdout. It is empty unless stdout was a pipe. */
    public byte[] stdout() {
        return values.stdout.clone();
    }

    /** Returns a copy of the captured stderr. It is empty unless stderr was a pipe. */
    public byte[] stderr() {
        return values.stderr.clone();
    }

    /** Returns stdout read as UTF-8, with malformed bytes replaced. */
    public String stdoutText() {
        return new String(values.stdout, StandardCharsets.UTF_8);
    }

    /** Returns stderr read as UTF-8, with malformed bytes replaced. */
    public String stderrText() {
        return new String(values.stderr, StandardCharsets.UTF_8);
    }

    /** Returns whether stdout was cut at {@link Command#captureLimit()}. */
    public boolean stdoutTruncated() {
        return values.stdoutTruncated || values.stdoutDropped > 0;
    }

    /** Returns whether stderr was cut at {@link Command#captureLimit()}. */
    public boolean stderrTruncated() {
        return values.stderrTruncated || values.stderrDropped > 0;
    }

    /** Returns how many bytes of stdout the capture left out: after the kept ones, or for a tail before them. */
    public long stdoutDropped() {
        return values.stdoutDropped;
    }

    /** Like {@link #stdoutDropped()}, for stderr. */
    public long stderrDropped() {
        return values.stderrDropped;
    }

    /** Returns what was written to copy-on-write folders, or empty if there were none. The caller closes it. */
    public Optional<Changes> changes() {
        return Optional.ofNullable(values.changes);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof RunResult that && values.fields().equals(that.values.fields());
    }

    @Override
    public int hashCode() {
        return values.fields().hashCode();
    }

    @Override
    public String toString() {
        return values.outcome + ", " + values.stdout.length + " bytes of stdout, " + values.stderr.length
                + " of stderr"
                + (lostToDefaultLimit(values.stdout, stdoutTruncated())
                                || lostToDefaultLimit(values.stderr, stderrTruncated())
                        ? "; output was cut at the default capture limit of 16 MiB: set"
                                + " Command.Builder.captureLimit, or redirect the output to a file"
                        : "");
    }

    private boolean lostToDefaultLimit(byte[] output, boolean cut) {
        return cut && output.length == Command.DEFAULT_CAPTURE_LIMIT && values.outcome.outputLost();
    }

    /** Builds a result, for backends and for fakes in tests. */
    public static final class Builder {
        private Outcome outcome = Outcome.builder().build();
        private byte[] stdout = {};
        private byte[] stderr = {};
        private boolean stdoutTruncated;
        private boolean stderrTruncated;
        private long stdoutDropped;
        private long stderrDropped;
        private @Nullable Changes changes;

        private Builder() {}

        private Builder(Builder from) {
            outcome = from.outcome;
            stdout = from.stdout;
            stderr = from.stderr;
            stdoutTruncated = from.stdoutTruncated;
            stderrTruncated = from.stderrTruncated;
            stdoutDropped = from.stdoutDropped;
            stderrDropped = from.stderrDropped;
            changes = from.changes;
        }

        private List<?> fields() {
            return Arrays.asList(
                    outcome,
                    ByteBuffer.wrap(stdout),
                    ByteBuffer.wrap(stderr),
                    stdoutTruncated || stdoutDropped > 0,
                    stderrTruncated || stderrDropped > 0,
                    stdoutDropped,
                    stderrDropped,
                    changes);
        }

        /** Sets the outcome. */
        public Builder outcome(Outcome value) {
            outcome = Objects.requireNonNull(value, "outcome");
            return this;
        }

        /** Sets stdout to a copy of the bytes. */
        public Builder stdout(byte[] bytes) {
            stdout = bytes.clone();
            return this;
        }

        /** Sets stderr to a copy of the bytes. */
        public Builder stderr(byte[] bytes) {
            stderr = bytes.clone();
            return this;
        }

        /** Says whether stdout was cut. */
        public Builder stdoutTruncated(boolean cut) {
            stdoutTruncated = cut;
            return this;
        }

        /** Says whether stderr was cut. */
        public Builder stderrTruncated(boolean cut) {
            stderrTruncated = cut;
            return this;
        }

        /** Says how many bytes of stdout were left out. Any at all mean that it was cut. */
        public Builder stdoutDropped(long bytes) {
            stdoutDropped = count("stdoutDropped", bytes);
            return this;
        }

        /** Says how many bytes of stderr were left out. Any at all mean that it was cut. */
        public Builder stderrDropped(long bytes) {
            stderrDropped = count("stderrDropped", bytes);
            return this;
        }

        /** Sets the copy-on-write changes. */
        public Builder changes(Changes value) {
            changes = Objects.requireNonNull(value, "changes");
            return this;
        }

        /** Returns the result. */
        public RunResult build() {
            return new RunResult(new Builder(this));
        }

        private static long count(String what, long bytes) {
            if (bytes < 0) {
                throw new IllegalArgumentException(what + " must not be negative: " + bytes);
            }
            return bytes;
        }
    }
}
