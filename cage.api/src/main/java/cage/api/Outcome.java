package cage.api;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * How a run ended. Exactly one of {@link #exitCode()} and {@link #signal()} is present.
 *
 * <table>
 *   <caption>Four ends that a shell would all report as 137</caption>
 *   <tr><th>End</th><th>exitCode</th><th>signal</th><th>killed</th><th>limit</th></tr>
 *   <tr><td>{@code exit 137}</td><td>137</td><td></td><td>false</td><td></td></tr>
 *   <tr><td>{@code kill -9 $$}</td><td></td><td>9</td><td>false</td><td></td></tr>
 *   <tr><td>{@link SandboxProcess#kill()}</td><td></td><td>9</td><td>true</td><td></td></tr>
 *   <tr><td>too much memory</td><td></td><td>9</td><td>false</td><td>memory</td></tr>
 * </table>
 */
public final class Outcome {
    private static final int SIGKILL = 9;
    private static final int SIGPIPE = 13;
    private static final int SIGTERM = 15;

    private final OptionalInt exitCode;
    private final OptionalInt signal;
    private final boolean killed;
    private final @Nullable Limit limit;
    private final boolean outputLost;
    private final boolean processLimitMet;
    private final List<String> deniedHosts;
    private final Usage usage;
    private final Isolation isolation;

    private Outcome(Builder builder) {
        exitCode = builder.exitCode;
        signal = builder.signal;
        killed = builder.killed;
        limit = builder.limit;
        outputLost = builder.outputLost;
        processLimitMet = builder.processLimitMet;
        deniedHosts = builder.deniedHosts;
        usage = builder.usage;
        isolation = builder.isolation;
    }

    /** Returns a builder that starts from exit code 0. */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns a builder that starts from this outcome. */
    public Builder toBuilder() {
        Builder builder = new Builder().killed(killed).outputLost(outputLost).usage(usage);
        builder.exitCode = exitCode;
        builder.signal = signal;
        builder.limit = limit;
        builder.isolation = isolation;
        builder.processLimitMet = processLimitMet;
        builder.deniedHosts = deniedHosts;
        return builder;
    }

    /** Returns the code that the command exited with, or empty if a signal ended it. */
    public OptionalInt exitCode() {
        return exitCode;
    }

    /** Returns the number of the signal that ended the command, or empty if it exited. */
    public OptionalInt signal() {
        return signal;
    }

    /** Returns whether it was killed from outside: through a handle, by name, by the tie, or with its supervisor. */
    public boolean killed() {
        return killed;
    }

    /**
     * Returns the limit that ended the run, or that its final figures exceed. So it can be present although the command
     * exited, even with 0.
     */
    public Optional<Limit> limit() {
        return Optional.ofNullable(limit);
    }

    /**
     * Returns whether output was dropped without the caller asking for it: its file could take no more, as on a full
     * disk, or {@code run} cut it at the default {@linkplain Command.Builder#captureLimit capture limit}. The command may
     * have ended without learning of it.
     */
    public boolean outputLost() {
        return outputLost;
    }

    /**
     * Returns whether the limit on processes kept a process or thread from starting. That ends nothing, and a command
     * that copes with it still succeeds; for one that failed, it is the likely cause.
     */
    public boolean processLimitMet() {
        return processLimitMet;
    }

    /**
     * Returns the first 16 different hosts that a {@linkplain Network#filtered() filtered network} denied the sandbox, as
     * {@code HOST}, or {@code HOST:PORT} where the port is known. The sandbox chose the text. It is empty for a further
     * command, and with an {@linkplain Network#ownGateway(boolean) own gateway}.
     */
    public List<String> deniedHosts() {
        return deniedHosts;
    }

    /** Returns what the run used. */
    public Usage usage() {
        return usage;
    }

    /** Returns the isolation that the sandbox had, which is never {@link Isolation#auto()}. */
    public Isolation isolation() {
        return isolation;
    }

    /** Returns whether the command exited with 0 within its limits, and no output was lost. */
    public boolean succeeded() {
        return exitValue() == 0;
    }

    /**
     * Returns the exit code, or 128 plus the signal, as {@link Process#exitValue()} does. It is 0 only for a success. A
     * command that exited with 0 all the same has the value of the signal that it escaped: 143 after a timeout, 137 past
     * another limit, and 141 with lost output.
     */
    public int exitValue() {
        int value = exitCode.orElse(128 + signal.orElse(0));
        if (value != 0) {
            return value;
        }
        if (limit != null) {
            return 128 + (limit.equals(Limit.TIMEOUT) ? SIGTERM : SIGKILL);
        }
        return outputLost ? 128 + SIGPIPE : 0;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Outcome that
                && exitCode.equals(that.exitCode)
                && signal.equals(that.signal)
                && killed == that.killed
                && Objects.equals(limit, that.limit)
                && outputLost == that.outputLost
                && processLimitMet == that.processLimitMet
                && deniedHosts.equals(that.deniedHosts)
                && usage.equals(that.usage)
                && isolation.equals(that.isolation);
    }

    @Override
    public int hashCode() {
        return Objects.hash(
                exitCode, signal, killed, limit, outputLost, processLimitMet, deniedHosts, usage, isolation);
    }

    @Override
    public String toString() {
        String end = signal.isPresent() ? "signal " + signal.getAsInt() : "exit " + exitCode.orElseThrow();
        return end
                + (killed ? " (killed)" : "")
                + (limit != null ? " (limit: " + limit + ")" : "")
                + (outputLost ? " (output lost)" : "")
                + (processLimitMet ? " (process limit met)" : "");
    }

    /** Builds an outcome, for backends and for fakes in tests. */
    public static final class Builder {
        private OptionalInt exitCode = OptionalInt.of(0);
        private OptionalInt signal = OptionalInt.empty();
        private boolean killed;
        private @Nullable Limit limit;
        private boolean outputLost;
        private boolean processLimitMet;
        private List<String> deniedHosts = List.of();
        private Usage usage = Usage.builder().build();
        private Isolation isolation = Isolation.namespaces();

        private Builder() {}

        /** Says that the command exited, in place of any signal. */
        public Builder exitCode(int code) {
            exitCode = OptionalInt.of(Checks.range("exitCode", code, 0, 255));
            signal = OptionalInt.empty();
            return this;
        }

        /** Says that a signal ended the command, in place of any exit code. */
        public Builder signal(int number) {
            signal = OptionalInt.of(Checks.range("signal", number, 1, 127));
            exitCode = OptionalInt.empty();
            return this;
        }

        /** Says whether it was killed from outside. */
        public Builder killed(boolean value) {
            killed = value;
            return this;
        }

        /** Names the limit that ended the run. */
        public Builder limit(Limit value) {
            limit = Objects.requireNonNull(value, "limit");
            return this;
        }

        /** Says whether output was lost. */
        public Builder outputLost(boolean value) {
            outputLost = value;
            return this;
        }

        /** Says whether the limit on processes kept one from starting. */
        public Builder processLimitMet(boolean value) {
            processLimitMet = value;
            return this;
        }

        /** Names the hosts that were denied. */
        public Builder deniedHosts(List<String> value) {
            deniedHosts = List.copyOf(value);
            return this;
        }

        /** Sets what the run used. */
        public Builder usage(Usage value) {
            usage = Objects.requireNonNull(value, "usage");
            return this;
        }

        /** Sets the isolation that the sandbox had; namespaces by default. */
        public Builder isolation(Isolation value) {
            isolation = value.settled();
            return this;
        }

        /** Returns the outcome. */
        public Outcome build() {
            return new Outcome(this);
        }
    }
}
