package cage.core.sandbox.impl;

import cage.api.Isolation;
import cage.api.Outcome;
import cage.api.SandboxDetachedException;
import cage.api.SandboxException;
import cage.api.SandboxUnavailableException;
import cage.core.explain.impl.Exceptions;
import cage.core.plan.impl.CommandPlan;
import cage.core.spi.Channel;
import cage.core.spi.ProcessId;
import cage.core.spi.Threads;
import cage.core.wire.impl.Ending;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Fields;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Requests;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One command, from its start to its outcome. This is the one place that records the end.
 *
 * <p>The driver keeps an execution reachable while it runs, so it must never refer to a {@link Handle}.
 */
public abstract sealed class Execution implements InitConnection.CommandReports
        permits MainExecution, FurtherExecution {
    /** How long an init that was running has to start a command or refuse it. */
    static final Duration ANSWER_TIME = Duration.ofSeconds(10);

    final Owner owner;
    final InitConnection connection;
    final Pipes pipes;

    /** Whether its channel went to an init that was running already, which names no anchor on it. */
    private final boolean cameThroughDoor;

    private final AtomicBoolean over = new AtomicBoolean();

    /** False if the execution is over first. */
    private final CompletableFuture<Boolean> started = new CompletableFuture<>();

    private final CompletableFuture<Ending> ending = new CompletableFuture<>();

    /** Null unless the command is for {@code run}. */
    private volatile @Nullable Capture capture;

    private volatile @Nullable ProcessId command;
    private volatile @Nullable ProcessHandle process;
    private volatile @Nullable Failure failure;
    private volatile boolean killRequested;
    private volatile long startNanos;

    Execution(Owner owner, Channel channel, InitConnection.SetUpReports setUp, boolean cameThroughDoor) {
        this.owner = owner;
        this.cameThroughDoor = cameThroughDoor;
        connection = new InitConnection(channel, setUp, this);
        pipes = new Pipes(channel);
    }

    /** Returns the init, once that is known. */
    abstract Optional<ProcessId> init();

    /** Returns the process before whose exit the end of its channel does not count. */
    abstract Optional<ProcessId> anchor();

    abstract Isolation isolation();

    /** Returns whether its handle stands for the init, whose end is that of all processes, and not for the command. */
    abstract boolean standsForInit();

    /** Returns what goes with it when it is discarded. */
    abstract Belongings belongings();

    /** Returns the way for further commands into its sandbox. */
    abstract Door door(String name) throws SandboxException;

    /** Returns whether it ends with its owner. */
    abstract boolean isTied();

    /** Lets it outlive its owner. */
    abstract void untie();

    /** Gets SIGTERM or SIGKILL to it. */
    abstract void deliver(int signal);

    /** The command is executing, and nobody has been told yet. */
    abstract void onStart();

    /** It has ended, whether it had started or not, and nobody has been told yet. */
    abstract void onEnd(Ending end);

    /** Its end is known, though a filtered network may still be closing. */
    void onReport(Ending end) {}

    /** Sees to it that the end of an untied sandbox can be learnt without this JVM. It can wait a moment for the init. */
    void keepRecord() {}

    /** It is no longer followed, whether it had started or not, and nobody has been told yet. */
    void onLetGo() {}

    /** Says why it ended before its start with no report, when nobody here has killed it. */
    abstract String vanished();

    /** Says which command is about to be sent. */
    final void expect(CommandPlan plan) {
        capture = plan.isCaptured() ? Capture.of(plan.command()) : null;
        lookUpInit();
    }

    /** Starts to follow the init. */
    final void listen() throws SandboxException {
        try {
            connection.listen();
        } catch (IOException e) {
            letGo("it could not be followed");
            throw Exceptions.of(e);
        }
    }

    /** The JDK makes no handle for a process that has gone, and an init cannot end before it has its command. */
    final void lookUpInit() {
        if (getsHandle() && standsForInit()) {
            process = init().flatMap(ProcessId::toHandle).orElse(null);
        }
    }

    /** Its parent tells the command from a later process with the same pid. */
    private void lookUpCommand(int pid) {
        long parent = init().orElseThrow().pid();
        process = ProcessHandle.of(pid)
                .filter(found -> found.parent().map(ProcessHandle::pid).orElse(0L) == parent)
                .orElse(null);
    }

    @Override
    public final void forked(int pid) {
        lookUpCommand(pid);
        ask(Requests.proceed()); // It cannot block: the init has read all that came before.
    }

    @Override
    public final void started(ProcessId running) {
        startNanos = System.nanoTime();
        command = running;
        if (getsHandle() && process == null) {
            if (standsForInit()) {
                lookUpInit();
            } else {
                lookUpCommand(running.pid());
            }
        }
        onStart();
        started.complete(true);
        if (cameThroughDoor) {
            connection.anchor(anchor().orElseThrow());
        }
    }

    @Override
    public final void output(Fields bytes) {
        Capture wanted = capture;
        if (wanted != null) {
            wanted.add(bytes);
        }
    }

    /** Returns whether this is the cause. After a kill, the stage fails at whatever it was about to do for the init. */
    final boolean note(Failure reported) {
        boolean cause = failure == null && !killRequested;
        if (cause) {
            failure = reported;
        }
        return cause;
    }

    @Override
    public final void closed() {
        ended(Ending.killed(Duration.ofNanos(hasStarted() ? System.nanoTime() - startNanos : 0)));
    }

    @Override
    public final void garbled() {
        letGo("its init sent a malformed report");
    }

    @Override
    public final void ended(Ending reported) {
        if (!over.compareAndSet(false, true)) {
            return;
        }
        Capture wanted = capture;
        Ending known = withBlame(reported.with(
                reported.outcome().toBuilder().isolation(isolation()).build()));
        Ending end = wanted != null && hasStarted() ? wanted.withLoss(known, pid()) : known;
        onReport(end);
        connection.close();
        if (hasStarted()) {
            pipes.commandEnded(standsForInit() && !end.outputPending());
        } else {
            pipes.close();
        }
        NetworkLink network = belongings().network().orElse(null);
        if (network == null) {
            record(end);
        } else {
            // One that never started may have left its sandbox to an execution that came through the door.
            boolean gently = !hasStarted()
                    || (!end.outcome().killed() && end.outcome().limit().isEmpty());
            var unused = network.close(gently)
                    .thenRun(() -> record(end.with(end.outcome().toBuilder()
                            .deniedHosts(network.deniedHosts())
                            .build())));
        }
    }

    private void record(Ending end) {
        onEnd(end);
        owner.roster().forget(this);
        ending.complete(end);
        started.complete(false);
    }

    /** An init that is only the command's parent cannot tell who sent the SIGKILL. */
    private Ending withBlame(Ending end) {
        Outcome outcome = end.outcome();
        if (!killRequested || outcome.limit().isPresent() || outcome.signal().orElse(0) != Protocol.SIGKILL) {
            return end;
        }
        return end.with(outcome.toBuilder().killed(true).build());
    }

    /** Stops following it, and leaves its belongings to the sandbox. If the init still holds it as tied, it ends it. */
    final void letGo(String reason) {
        letGo(reason, belongings());
    }

    /** Stops following one whose sandbox another execution has taken over, with its belongings. */
    final void handOver() {
        letGo("it was handed over", Belongings.none());
    }

    private void letGo(String reason, Belongings abandoned) {
        if (over.compareAndSet(false, true)) {
            connection.close();
            pipes.close();
            onLetGo();
            abandoned.abandon();
            owner.roster().forget(this);
            ending.completeExceptionally(new SandboxDetachedException(reason));
            started.complete(false);
        }
    }

    final void ask(ByteBuffer request) {
        connection.send(List.of(request));
    }

    /** Sends SIGTERM or SIGKILL, in any state. */
    final void signal(int number) {
        if (!isOver()) {
            if (number == Protocol.SIGKILL) {
                killRequested = true;
            }
            deliver(number);
        } else if (number == Protocol.SIGKILL && !ending.isDone()) {
            belongings().network().ifPresent(network -> {
                var unused = network.close(false);
            });
        }
    }

    final void kill() {
        signal(Protocol.SIGKILL);
    }

    /** Kills it, waits, and releases all that it has. */
    final void discard() {
        kill();
        if (!awaitEnd(Threads.PATIENCE)) {
            letGo("it did not end when it was killed");
        }
        release();
    }

    final void release() {
        pipes.close();
        belongings().close();
    }

    /** Returns false if it was over first. */
    final boolean awaitStart() {
        return started.join();
    }

    /** Returns false if the init has neither started the command nor refused it in time. */
    final boolean awaitAnswer(Duration timeout) {
        return Threads.await(started, timeout);
    }

    final boolean awaitEnd(Duration timeout) {
        return Threads.await(ending, timeout);
    }

    final boolean hasStarted() {
        return command != null;
    }

    final boolean isOver() {
        return over.get();
    }

    private boolean getsHandle() {
        return capture == null;
    }

    /** Returns the process that a handle stands for, or the init until the command has started. */
    final Optional<ProcessId> subject() {
        return standsForInit() || !hasStarted() ? init() : Optional.ofNullable(command);
    }

    final int pid() {
        return subject().orElseThrow().pid();
    }

    /** Returns the JDK's handle on that process, unless it had gone before it could be looked up. */
    final Optional<ProcessHandle> process() {
        return Optional.ofNullable(process);
    }

    final Optional<Failure> failure() {
        return Optional.ofNullable(failure);
    }

    /** For one that was over before its start, with no {@link #failure}. */
    final SandboxException unexplained() {
        if (ending.isCompletedExceptionally() || killRequested) {
            return new SandboxUnavailableException(
                    "the launch was cut short, because the backend or the calling bundle has stopped");
        }
        return new SandboxException(vanished());
    }

    /** It fails with a {@link SandboxDetachedException} once the execution is no longer followed. */
    final CompletableFuture<Ending> ending() {
        return ending;
    }

    final Capture capture() {
        return Objects.requireNonNull(capture);
    }
}
