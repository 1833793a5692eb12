package cage.api;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** What a run used, from the command's start. A figure that nobody could take, as after a kill, is absent. */
public final class Usage {
    /** Where a figure comes from. Compare with {@code equals}; later releases may add sources. */
    public static final class Source extends Named {
        /** The kernel's exact account of the sandbox's cgroup. */
        public static final Source CGROUP = new Source("cgroup");

        /** The largest of the samples taken of all processes together. */
        public static final Source SAMPLED = new Source("sampled");

        /** The kernel's high-water mark for the largest single process. */
        public static final Source LARGEST_PROCESS = new Source("largest-process");

        /** The kernel's account of the processes that were waited for. It lacks those whose parent ignored SIGCHLD. */
        public static final Source WAITED_PROCESSES = new Source("waited-processes");

        /** The kernel's account of every process, read as each ended, whether or not it was waited for. */
        public static final Source TRACED = new Source("traced");

        private Source(String name) {
            super(name);
        }
    }

    /** A private copy that nothing changes. */
    private final Builder values;

    private Usage(Builder values) {
        this.values = values;
    }

    /** Returns a builder that starts from no time and no figures. */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns a builder that starts from this usage. */
    public Builder toBuilder() {
        return new Builder(values);
    }

    /** Returns the time from the command's start to its end. */
    public Duration wallTime() {
        return values.wallTime;
    }

    /** Returns the user and system time of all processes together. */
    public Optional<Duration> cpuTime() {
        return Optional.ofNullable(values.cpuTime);
    }

    /** Returns where {@link #cpuTime()} comes from. */
    public Optional<Source> cpuTimeSource() {
        return Optional.ofNullable(values.cpuTimeSource);
    }

    /** Returns the peak memory in bytes. It is never below the command's own high-water mark and has none of the JVM's. */
    public OptionalLong peakMemory() {
        return values.peakMemory;
    }

    /** Returns where {@link #peakMemory()} comes from. */
    public Optional<Source> peakMemorySource() {
        return Optional.ofNullable(values.peakMemorySource);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Usage that && values.fields().equals(that.values.fields());
    }

    @Override
    public int hashCode() {
        return values.fields().hashCode();
    }

    @Override
    public String toString() {
        return "wall " + values.wallTime.toMillis() + " ms"
                + (values.cpuTime == null
                        ? ""
                        : ", cpu " + values.cpuTime.toMillis() + " ms (" + values.cpuTimeSource + ")")
                + (values.peakMemory.isEmpty()
                        ? ""
                        : ", peak " + values.peakMemory.getAsLong() + " bytes (" + values.peakMemorySource + ")");
    }

    /** Builds a usage, for backends and for fakes in tests. */
    public static final class Builder {
        private Duration wallTime = Duration.ZERO;
        private @Nullable Duration cpuTime;
        private @Nullable Source cpuTimeSource;
        private OptionalLong peakMemory = OptionalLong.empty();
        private @Nullable Source peakMemorySource;

        private Builder() {}

        private Builder(Builder from) {
            wallTime = from.wallTime;
            cpuTime = from.cpuTime;
            cpuTimeSource = from.cpuTimeSource;
            peakMemory = from.peakMemory;
            peakMemorySource = from.peakMemorySource;
        }

        private List<?> fields() {
            return Arrays.asList(wallTime, cpuTime, cpuTimeSource, peakMemory, peakMemorySource);
        }

        /** Sets the wall time. */
        public Builder wallTime(Duration time) {
            wallTime = Objects.requireNonNull(time, "time");
            return this;
        }

        /** Sets the CPU time. */
        public Builder cpuTime(Duration time, Source source) {
            cpuTime = Objects.requireNonNull(time, "time");
            cpuTimeSource = Objects.requireNonNull(source, "source");
            return this;
        }

        /** Sets the peak memory. */
        public Builder peakMemory(long bytes, Source source) {
            peakMemory = OptionalLong.of(bytes);
            peakMemorySource = Objects.requireNonNull(source, "source");
            return this;
        }

        /** Returns the usage. */
        public Usage build() {
            return new Usage(new Builder(this));
        }
    }
}
