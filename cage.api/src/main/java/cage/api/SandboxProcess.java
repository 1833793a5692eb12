package cage.api;

import java.io.Closeable;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.osgi.annotation.versioning.ProviderType;

/**
 * A handle on a sandbox, or on a further command in one.
 *
 * <p>A sandbox ends when its command ends. When a wait returns the outcome, no program in the sandbox is alive and its
 * name is free. Every wait on every thread returns that same outcome, and unread output stays readable until it is
 * read, closed or collected. After {@link #detach()}, or once the backend has stopped, waits and signals on a sandbox
 * that had not ended throw {@link SandboxDetachedException}.
 *
 * <p>{@link #pid()} and {@link #toHandle()} give the <em>supervisor</em> as the host sees it: the sandbox's init, or
 * without a PID namespace the command. For a further command they give that command. The handle is the JDK's own,
 * unless such a command was gone before it could be looked up.
 *
 * <p>The methods of {@link Process} keep their meaning, with one exception: where the JDK's {@code close()} only waits,
 * {@link #close()} kills first, because a hostile program need never end. {@link #waitFor()} and {@link #exitValue()}
 * give {@link Outcome#exitValue()}, which is 0 only for a success. No wait, read or write holds the carrier of a virtual
 * thread.
 */
@ProviderType
public abstract class SandboxProcess extends Process implements Closeable {
    /** For backends, and for fakes in tests. */
    protected SandboxProcess() {}

    /** Returns the sandbox's name, given or generated. */
    public abstract String name();

    /** Returns the outcome if it is known, without waiting. */
    public abstract Optional<Outcome> outcome();

    /** Waits for the end. An interrupt kills nothing. */
    public abstract Outcome await() throws InterruptedException;

    /** Waits for the end for at most the given time. Returns empty if it is still running, and kills nothing. */
    public abstract Optional<Outcome> await(Duration timeout) throws InterruptedException;

    /** Like {@link #await(Duration)}, with a deadline. */
    public Optional<Outcome> awaitUntil(Instant deadline) throws InterruptedException {
        return await(Duration.between(Instant.now(), deadline));
    }

    /** Sends one SIGTERM to the command, which may trap or ignore it. Does not wait. Does nothing after the end. */
    public void terminate() {
        killHandle().terminate();
    }

    /**
     * Kills everything in the sandbox, stopped or not. Does nothing after the end. Does not wait, except for up to a
     * second while the supervisor passes on the last of the output that it relays, such as to a file.
     */
    public void kill() {
        killHandle().kill();
    }

    /** Terminates, waits for up to {@code grace}, kills, and waits for the end. An interrupt kills at once. */
    public Outcome stop(Duration grace) throws InterruptedException {
        terminate();
        try {
            await(grace);
        } finally {
            kill();
        }
        return await();
    }

    /** Returns an object that can end this sandbox and do nothing else, for a watchdog or another thread. */
    public abstract KillHandle killHandle();

    /**
     * Lets go: the sandbox runs to its end, supervised, and is no longer tied to this JVM. Its pipes are closed, so it
     * reads end-of-file or gets SIGPIPE on them. It stays reachable by name. Its copy-on-write changes are
     * given up, and a later launch removes them.
     *
     * @throws IllegalStateException for a further command, which is always tied
     */
    public abstract void detach();

    /**
     * Starts a further command in this sandbox, under its identity, filter and limits and with its policy's environment.
     *
     * <p>The command leads a session of its own and is tied to this JVM. Its handle's signals, outcome and
     * {@code close()} concern that session alone. Its wait ends with the command; what it left in the background stays,
     * unless the command had been terminated or had timed out. The handle counts as one of this sandbox's, and so keeps
     * a tied sandbox from being collected.
     *
     * <p>A command with {@linkplain Command.Builder#cpuTime limits of its own} ends alone when it passes one. Its
     * handle concerns all that it started, in whatever session.
     */
    public abstract SandboxProcess exec(Command command) throws SandboxException;

    /** Runs a further command to its end, as {@link #exec} starts it and as {@link SandboxLauncher#run} captures it. */
    public abstract RunResult run(Command command) throws SandboxException, InterruptedException;

    /**
     * Resizes the command's terminal, which sends it SIGWINCH. Does nothing after the end.
     *
     * @throws IllegalStateException if the command was given no terminal
     */
    public abstract void resize(Terminal size);

    /**
     * Returns what the sandbox wrote to its copy-on-write folders, or empty if it has none. The caller now owns the
     * changes and closes them; changes that nobody asked for are discarded by {@link #close()}. Those of a
     * {@linkplain SandboxPolicy.Builder#keepChanges workspace} are never discarded so, and can be had at any time.
     *
     * @throws IllegalThreadStateException if the sandbox is still running, and has no workspace
     */
    public abstract Optional<Changes> changes();

    /**
     * Kills what still runs, waits for the end without being interrupted, and closes the streams. Idempotent. For a
     * further command that has ended it only closes the streams, and what that left in the background stays.
     */
    @Override
    public abstract void close();

    @Override
    public int waitFor() throws InterruptedException {
        return await().exitValue();
    }

    @Override
    public boolean waitFor(long timeout, TimeUnit unit) throws InterruptedException {
        long nanos = unit.toNanos(timeout);
        // As in the JDK, a wait of no time leaves an interrupt for later.
        return (nanos <= 0 ? outcome() : await(Duration.ofNanos(nanos))).isPresent();
    }

    @Override
    public int exitValue() {
        return outcome()
                .orElseThrow(() -> new IllegalThreadStateException("sandbox " + name() + " has not ended"))
                .exitValue();
    }

    @Override
    public boolean isAlive() {
        return outcome().isEmpty();
    }

    /** The same as {@link #terminate()}. The streams stay open. */
    @Override
    public void destroy() {
        terminate();
    }

    /** The same as {@link #kill()}. The streams stay open. */
    @Override
    public SandboxProcess destroyForcibly() {
        kill();
        return this;
    }

    @Override
    public boolean supportsNormalTermination() {
        return true;
    }
}
