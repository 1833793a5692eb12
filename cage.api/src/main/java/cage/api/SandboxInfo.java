package cage.api;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * One sandbox at one moment. Only the name and the state are always known; the rest needs an answer from the
 * supervisor. Pids are the host's. Pass the text through {@link Text#printable} before showing it.
 */
public final class SandboxInfo {
    /** How a sandbox responds. Compare with {@code equals}; later releases may add states. */
    public static final class State extends Named {
        /** The supervisor answered. */
        public static final State RUNNING = new State("running");

        /** The supervisor did not answer, usually because it is stopped. It can be killed. */
        public static final State UNRESPONSIVE = new State("unresponsive");

        /** The supervisor is in a PID namespace that is not visible from here, so it cannot be signalled. */
        public static final State UNREACHABLE = new State("unreachable");

        /** It is over, and {@link SandboxDirectory#ended()} has its record. */
        public static final State ENDED = new State("ended");

        private State(String name) {
            super(name);
        }
    }

    /** A private copy that nothing changes. */
    private final Builder values;

    private SandboxInfo(Builder values) {
        this.values = values;
    }

    /** Returns a builder that starts from what is always known. */
    public static Builder builder(String name, State state) {
        return new Builder(name, state);
    }

    /** Returns a builder that starts from this description. */
    public Builder toBuilder() {
        return new Builder(values);
    }

    /** Returns the name. */
    public String name() {
        return values.name;
    }

    /** Returns the state. */
    public State state() {
        return values.state;
    }

    /** Returns the supervisor's pid. */
    public OptionalLong pid() {
        return values.pid;
    }

    /** Returns the main command's pid. */
    public OptionalLong commandPid() {
        return values.commandPid;
    }

    /** Returns when the sandbox was started. */
    public Optional<Instant> started() {
        return Optional.ofNullable(values.started);
    }

    /** Returns how many processes it has now, without the init. */
    public OptionalInt processes() {
        return values.processes;
    }

    /** Returns the CPU time that it has used so far. */
    public Optional<Duration> cpuTime() {
        return Optional.ofNullable(values.cpuTime);
    }

    /** Returns the bytes that now count against its memory limit. Without one, it adds up its processes' resident sets. */
    public OptionalLong memory() {
        return values.memory;
    }

    /** Returns the name of the backend that started it. */
    public Optional<String> backend() {
        return Optional.ofNullable(values.backend);
    }

    /** Returns the isolation that it has, which is never {@link Isolation#auto()}. */
    public Optional<Isolation> isolation() {
        return Optional.ofNullable(values.isolation);
    }

    /** Returns the main command, cut after 8,000 characters. It is empty if there is none or it is unknown. */
    public List<String> command() {
        return values.command;
    }

    /** Returns its policy as {@link PolicyOption#describe} gives it, so without the values of variables. */
    public Map<String, List<String>> policy() {
        return values.policy;
    }

    /** Returns whether {@link #policy()} has all of the policy. A long one is cut, from about 12,000 bytes. */
    public boolean policyIsWhole() {
        return values.policyIsWhole;
    }

    /** Returns its policy's labels, which are never cut. */
    public Map<String, String> labels() {
        return Labels.in(values.policy);
    }

    /** Returns when a sandbox that has ended did so. */
    public Optional<Instant> ended() {
        return Optional.ofNullable(values.ended);
    }

    /** Returns how a sandbox that has ended did so. */
    public Optional<Outcome> outcome() {
        return Optional.ofNullable(values.outcome);
    }

    /** Returns the protections in force, such as {@code seccomp} and {@code landlock-scopes}. */
    public List<String> layers() {
        return values.layers;
    }

    /** Returns the default protections that this kernel lacks. */
    public List<String> missingLayers() {
        return values.missingLayers;
    }

    /** Returns the pid of the JVM that started it, which may be gone. */
    public OptionalLong callerPid() {
        return values.callerPid;
    }

    /** Returns the symbolic name of the bundle that started it. */
    public Optional<String> callerBundle() {
        return Optional.ofNullable(values.callerBundle);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof SandboxInfo that && values.fields().equals(that.values.fields());
    }

    @Override
    public int hashCode() {
        return values.fields().hashCode();
    }

    @Override
    public String toString() {
        String pid = pid().isPresent() ? ", pid " + pid().getAsLong() : "";
        return Text.printable(name() + " (" + state() + pid + ") " + command());
    }

    /** Builds a description, for backends and for fakes in tests. */
    public static final class Builder {
        private final String name;
        private final State state;
        private OptionalLong pid = OptionalLong.empty();
        private OptionalLong commandPid = OptionalLong.empty();
        private @Nullable Instant started;
        private OptionalInt processes = OptionalInt.empty();
        private @Nullable Duration cpuTime;
        private OptionalLong memory = OptionalLong.empty();
        private @Nullable String backend;
        private @Nullable Isolation isolation;
        private List<String> command = List.of();
        private Map<String, List<String>> policy = Map.of();
        private boolean policyIsWhole;
        private List<String> layers = List.of();
        private List<String> missingLayers = List.of();
        private OptionalLong callerPid = OptionalLong.empty();
        private @Nullable String callerBundle;
        private @Nullable Instant ended;
        private @Nullable Outcome outcome;

        private Builder(String name, State state) {
            this.name = Objects.requireNonNull(name, "name");
            this.state = Objects.requireNonNull(state, "state");
        }

        private Builder(Builder from) {
            this(from.name, from.state);
            pid = from.pid;
            commandPid = from.commandPid;
            started = from.started;
            processes = from.processes;
            cpuTime = from.cpuTime;
            memory = from.memory;
            backend = from.backend;
            isolation = from.isolation;
            command = from.command;
            policy = from.policy;
            policyIsWhole = from.policyIsWhole;
            layers = from.layers;
            missingLayers = from.missingLayers;
            callerPid = from.callerPid;
            callerBundle = from.callerBundle;
            ended = from.ended;
            outcome = from.outcome;
        }

        private List<?> fields() {
            return Arrays.asList(
                    name,
                    state,
                    pid,
                    commandPid,
                    started,
                    processes,
                    cpuTime,
                    memory,
                    backend,
                    isolation,
                    command,
                    policy,
                    policyIsWhole,
                    layers,
                    missingLayers,
                    callerPid,
                    callerBundle,
                    ended,
                    outcome);
        }

        /** Sets the supervisor's pid. */
        public Builder pid(long pid) {
            this.pid = OptionalLong.of(pid);
            return this;
        }

        /** Sets the main command's pid. */
        public Builder commandPid(long commandPid) {
            this.commandPid = OptionalLong.of(commandPid);
            return this;
        }

        /** Sets the start time. */
        public Builder started(Instant started) {
            this.started = Objects.requireNonNull(started, "started");
            return this;
        }

        /** Sets the number of processes. */
        public Builder processes(int processes) {
            this.processes = OptionalInt.of(processes);
            return this;
        }

        /** Sets the CPU time. */
        public Builder cpuTime(Duration cpuTime) {
            this.cpuTime = Objects.requireNonNull(cpuTime, "cpuTime");
            return this;
        }

        /** Sets the memory, in bytes. */
        public Builder memory(long memory) {
            this.memory = OptionalLong.of(memory);
            return this;
        }

        /** Sets the backend's name. */
        public Builder backend(String backend) {
            this.backend = Objects.requireNonNull(backend, "backend");
            return this;
        }

        /** Sets the isolation that it has. */
        public Builder isolation(Isolation isolation) {
            this.isolation = isolation.settled();
            return this;
        }

        /** Sets the main command. */
        public Builder command(List<String> command) {
            this.command = List.copyOf(command);
            return this;
        }

        /** Sets the policy's options, and whether they are all of it. */
        public Builder policy(Map<String, List<String>> options, boolean whole) {
            Map<String, List<String>> copy = new LinkedHashMap<>();
            options.forEach((option, given) -> copy.put(option, List.copyOf(given)));
            policy = Collections.unmodifiableMap(copy);
            policyIsWhole = whole;
            return this;
        }

        /** Sets the protections in force. */
        public Builder layers(List<String> layers) {
            this.layers = List.copyOf(layers);
            return this;
        }

        /** Sets the protections that are missing. */
        public Builder missingLayers(List<String> missingLayers) {
            this.missingLayers = List.copyOf(missingLayers);
            return this;
        }

        /** Sets the caller's pid. */
        public Builder callerPid(long callerPid) {
            this.callerPid = OptionalLong.of(callerPid);
            return this;
        }

        /** Sets the caller's bundle. */
        public Builder callerBundle(String callerBundle) {
            this.callerBundle = Objects.requireNonNull(callerBundle, "callerBundle");
            return this;
        }

        /** Sets the end time. */
        public Builder ended(Instant ended) {
            this.ended = Objects.requireNonNull(ended, "ended");
            return this;
        }

        /** Sets the outcome. */
        public Builder outcome(Outcome outcome) {
            this.outcome = Objects.requireNonNull(outcome, "outcome");
            return this;
        }

        /** Returns the description. */
        public SandboxInfo build() {
            return new SandboxInfo(new Builder(this));
        }
    }
}
