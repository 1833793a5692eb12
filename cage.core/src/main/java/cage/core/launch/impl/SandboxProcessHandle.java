package cage.core.launch.impl;

import cage.core.names.impl.Info;
import cage.core.wire.impl.Protocol;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job as a {@link ProcessHandle}. The JDK's own cannot be had for a process that is already gone, and would signal
 * by pid number and poll for the exit.
 */
final class SandboxProcessHandle implements ProcessHandle {
    private static final Info NO_INFO = new Info() {
        @Override
        public Optional<String> command() {
            return Optional.empty();
        }

        @Override
        public Optional<String> commandLine() {
            return Optional.empty();
        }

        @Override
        public Optional<String[]> arguments() {
            return Optional.empty();
        }

        @Override
        public Optional<Instant> startInstant() {
            return Optional.empty();
        }

        @Override
        public Optional<Duration> totalCpuDuration() {
            return Optional.empty();
        }

        @Override
        public Optional<String> user() {
            return Optional.empty();
        }
    };

    private final Job job;

    /** Taken right after the start, so that it stands for this process and for no later one with its pid. */
    private final Optional<ProcessHandle> system;

    SandboxProcessHandle(Job job) {
        this.job = job;
        system = job.isOver() ? Optional.empty() : ProcessHandle.of(job.pid());
    }

    @Override
    public long pid() {
        return job.pid();
    }

    @Override
    public Optional<ProcessHandle> parent() {
        return live().flatMap(ProcessHandle::parent);
    }

    @Override
    public Stream<ProcessHandle> children() {
        return live().stream().flatMap(ProcessHandle::children);
    }

    @Override
    public Stream<ProcessHandle> descendants() {
        return live().stream().flatMap(ProcessHandle::descendants);
    }

    @Override
    public Info info() {
        return live().map(ProcessHandle::info).orElse(NO_INFO);
    }

    @Override
    public CompletableFuture<ProcessHandle> onExit() {
        return job.ending()
                .handleAsync((end, detached) -> live())
                .thenCompose(running -> running.isEmpty()
                        ? CompletableFuture.<ProcessHandle>completedFuture(this)
                        : running.get().onExit().thenApply(gone -> this));
    }

    @Override
    public boolean supportsNormalTermination() {
        return true;
    }

    @Override
    public boolean destroy() {
        return signal(Protocol.SIGTERM);
    }

    @Override
    public boolean destroyForcibly() {
        return signal(Protocol.SIGKILL);
    }

    @Override
    public boolean isAlive() {
        return !job.ending().isDone() || live().isPresent();
    }

    @Override
    public int compareTo(ProcessHandle other) {
        return Long.compare(pid(), other.pid());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof SandboxProcessHandle that
                ? job.equals(that.job)
                : system.isPresent() && system.get().equals(other);
    }

    @Override
    public int hashCode() {
        return system.map(ProcessHandle::hashCode).orElse(job.pid());
    }

    @Override
    public String toString() {
        return Long.toString(pid());
    }

    private Optional<ProcessHandle> live() {
        boolean ended = job.ending().isDone() && !job.ending().isCompletedExceptionally();
        return ended ? Optional.empty() : system.filter(ProcessHandle::isAlive);
    }

    private boolean signal(int number) {
        boolean followed = !job.isOver();
        job.signal(number);
        return followed;
    }
}
