package cage.core.sandbox.impl;

import cage.api.Changes;
import cage.api.Command;
import cage.api.KillHandle;
import cage.api.Outcome;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxDetachedException;
import cage.api.SandboxException;
import cage.api.SandboxProcess;
import cage.api.Terminal;
import cage.core.wire.impl.Ending;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Requests;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ref.Reference;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The user's view of an {@link Execution}. Its streams, kill handles and exit futures all refer to it, so it is
 * collected only when none of them is in use.
 */
public final class Handle extends SandboxProcess {
    private final Execution execution;
    /** The handle of the main command where there is one, which a further command must keep from being collected. */
    private final Handle sandbox;

    private final String name;
    private final boolean hasTerminal;
    private final ProcessHandle process;
    private final Runnable unwatch;
    private final OutputStream stdin;
    private final InputStream stdout;
    private final InputStream stderr;

    @SuppressWarnings("UnusedVariable") // it only keeps them reachable
    private volatile List<SandboxProcess> companions = List.of();

    /**
     * Creates one for an execution that has started.
     *
     * @param command null for a sandbox without a main command
     */
    public Handle(Execution execution, String name, @Nullable Command command) {
        this(execution, name, command, null);
    }

    private Handle(Execution execution, String name, @Nullable Command command, @Nullable Handle sandbox) {
        this.sandbox = sandbox == null ? this : sandbox;
        this.execution = execution;
        this.name = name;
        hasTerminal = command != null && command.terminal().isPresent();
        process = execution.process().orElseGet(() -> new EndedProcessHandle(execution.pid()));
        boolean piped = command != null && isPipe(command.stdin());
        stdin = execution
                .pipes
                .input()
                .filter(pipe -> piped)
                .map(pipe -> HandleStreams.writing(pipe, this))
                .orElseGet(HandleStreams::closed);
        stdout = output(1, command != null && isPipe(command.stdout()));
        stderr = output(2, command != null && isPipe(command.stderr()));
        unwatch = execution
                .owner
                .roster()
                .janitor()
                .watch(this, () -> dropped(execution), () -> holdsAnything(execution));
    }

    private static boolean isPipe(Redirect stream) {
        return stream.kind().equals(Redirect.Kind.PIPE);
    }

    private InputStream output(int stream, boolean piped) {
        return piped ? HandleStreams.reading(execution.pipes.output(stream), this) : HandleStreams.empty();
    }

    private static boolean holdsAnything(Execution execution) {
        return !execution.isOver()
                || execution.pipes.holdDescriptors()
                || execution.belongings().hasLayers();
    }

    private static void dropped(Execution execution) {
        if (execution.isTied() || execution.isOver()) {
            execution.kill();
            execution.awaitEnd(Duration.ofSeconds(1));
        } else {
            execution.keepRecord();
        }
        execution.letGo("its handle was dropped");
        execution.pipes.release();
        execution.belongings().close();
    }

    /** Makes this count as a handle of those too, so that no step of a pipeline is collected under the others. */
    public void keepReachable(List<SandboxProcess> others) {
        companions = others;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public OutputStream getOutputStream() {
        return stdin;
    }

    @Override
    public InputStream getInputStream() {
        return stdout;
    }

    @Override
    public InputStream getErrorStream() {
        return stderr;
    }

    @Override
    public long pid() {
        return execution.pid();
    }

    @Override
    public ProcessHandle toHandle() {
        return process;
    }

    @Override
    public boolean isAlive() {
        return execution.ending().isCompletedExceptionally()
                ? process.isAlive()
                : !execution.ending().isDone();
    }

    @Override
    public Optional<Outcome> outcome() {
        requireAttached();
        return Optional.ofNullable(execution.ending().getNow(null)).map(Ending::outcome);
    }

    @Override
    public Outcome await() throws InterruptedException {
        try {
            return execution.ending().get().outcome();
        } catch (ExecutionException e) {
            throw detached(e);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public Optional<Outcome> await(Duration timeout) throws InterruptedException {
        try {
            return Optional.of(execution
                    .ending()
                    .get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS)
                    .outcome());
        } catch (TimeoutException e) {
            return Optional.empty();
        } catch (ExecutionException e) {
            throw detached(e);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public CompletableFuture<Process> onExit() {
        // A new future, completed off the driver's thread: cancelling it changes nothing, and its callbacks may block.
        return execution.ending().handleAsync((end, failure) -> {
            requireAttached();
            return this;
        });
    }

    @Override
    public KillHandle killHandle() {
        return new KillHandle() {
            @Override
            public void terminate() {
                signal(Protocol.SIGTERM);
            }

            @Override
            public void kill() {
                signal(Protocol.SIGKILL);
            }
        };
    }

    @Override
    public void detach() {
        execution.untie();
        execution.keepRecord();
        execution.letGo("it was detached");
        unwatch.run();
        execution.release();
    }

    @Override
    public SandboxProcess exec(Command command) throws SandboxException {
        return new Handle(enter(command, false), name, command, sandbox);
    }

    @Override
    public RunResult run(Command command) throws SandboxException, InterruptedException {
        try {
            return Capture.run(() -> enter(command, true));
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public void resize(Terminal size) {
        if (!hasTerminal) {
            throw new IllegalStateException("the command has no terminal; give it one with Command.Builder.terminal");
        }
        requireAttached();
        execution.ask(Requests.resize(size));
    }

    @Override
    public Optional<Changes> changes() {
        if (!execution.belongings().hasWorkspace()) {
            exitValue();
        }
        return execution.belongings().takeChanges();
    }

    @Override
    public void close() {
        execution.discard();
        unwatch.run();
    }

    @Override
    public String toString() {
        // It starts as the JDK's does, which programs search for the pid.
        String state = execution.ending().isCompletedExceptionally()
                ? "\"detached\""
                : outcome().map(end -> end.exitValue() + ", outcome=" + end).orElse("\"not exited\"");
        return "Process[pid=" + pid() + ", exitValue=" + state + ", sandbox=" + name + "]";
    }

    private void signal(int number) {
        requireAttached();
        execution.signal(number);
    }

    private Execution enter(Command command, boolean capture) throws SandboxException {
        requireAttached();
        return execution.owner.enter(name, () -> execution.door(name), command, capture);
    }

    private void requireAttached() {
        if (execution.ending().isCompletedExceptionally()) {
            try {
                execution.ending().join();
            } catch (CompletionException e) {
                throw detached(e);
            }
        }
    }

    private SandboxDetachedException detached(Exception wrapper) {
        String reason = Objects.requireNonNullElse(wrapper.getCause(), wrapper).getMessage();
        return new SandboxDetachedException(
                "this handle no longer follows the sandbox " + name + ": " + reason + "; find it by name");
    }
}
