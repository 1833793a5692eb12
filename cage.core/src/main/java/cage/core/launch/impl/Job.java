package cage.core.launch.impl;

import cage.api.Command;
import cage.api.Outcome;
import cage.api.Redirect;
import cage.api.SandboxDetachedException;
import cage.api.SandboxException;
import cage.api.SandboxUnavailableException;
import cage.api.Terminal;
import cage.core.plan.impl.Plan;
import cage.core.spi.Channel;
import cage.core.spi.Driver;
import cage.core.spi.ProcessId;
import cage.core.spi.Threads;
import cage.core.wire.impl.Ending;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Fields;
import cage.core.wire.impl.FrameAssembler;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Requests;
import cage.core.wire.impl.Step;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One command's channel to an init, from the launch to the outcome. This is the one place that records the end.
 *
 * <p>The driver keeps a job reachable while it runs, so a job must never refer to a {@link Handle}.
 */
final class Job implements Channel.Receiver {
    /**
     * What a job is for.
     *
     * @param plan null for a further command
     * @param init known from the start for a job that came through the door
     */
    record Terms(
            @Nullable Caller caller,
            @Nullable Plan plan,
            @Nullable ProcessId init,
            Belongings belongings) {}

    /** Called on the driver's thread. */
    interface Observer {
        default void started() {}

        default void observed(Fields report) {}

        default void ended(Outcome outcome) {}
    }

    /** How long an init that was running has to start a command or refuse it. */
    static final Duration ANSWER_TIME = Duration.ofSeconds(10);

    private static final Logger LOG = LoggerFactory.getLogger(Job.class);

    private final Terms terms;
    private final Signals signals;
    private final Channel channel;
    private final Pipes pipes;
    private final Consumer<Job> forget;
    private final FrameAssembler frames = new FrameAssembler(this::frame);
    private final AtomicBoolean over = new AtomicBoolean();
    private final Lock writing = new ReentrantLock();

    // Each of these three completes with false if the job ends first.
    private final CompletableFuture<Boolean> anchored = new CompletableFuture<>();
    private final CompletableFuture<Boolean> ready = new CompletableFuture<>();
    private final CompletableFuture<Boolean> started = new CompletableFuture<>();
    private final CompletableFuture<Ending> ending = new CompletableFuture<>();

    private volatile Observer observer = new Observer() {};
    private volatile Capture capture = new Capture(0);
    private volatile boolean tied = true;
    private volatile boolean mayCutOutput = true;
    private volatile boolean getsHandle = true;
    private volatile boolean sharesInput;
    private volatile boolean initDeparts;
    private volatile @Nullable ProcessHandle process;
    private volatile @Nullable ProcessId init;
    private volatile @Nullable ProcessId supervisor;
    private volatile @Nullable Failure failure;
    private volatile int commandPid;
    private volatile int features;
    private volatile long startNanos;

    Job(Terms terms, Driver driver, Channel channel, Consumer<Job> forget) {
        this.terms = terms;
        this.channel = channel;
        this.forget = forget;
        signals = new Signals(this, driver);
        pipes = new Pipes(channel);
        init = terms.init();
    }

    /** Starts to listen, and only then sends the first frames: a channel drops what arrives for nobody. */
    void begin(List<ByteBuffer> first) throws SandboxException {
        try {
            channel.listen(this);
        } catch (IOException e) {
            letGo("it could not be followed");
            throw Engine.asSandboxException(e);
        }
        if (!getsHandle || init != null || first.size() == 1) {
            send(first);
            return;
        }
        // The init cannot end before it has its command, and it has the whole set-up to do meanwhile.
        if (send(first.subList(0, 1)) && anchored.join()) {
            lookUpInit();
            send(first.subList(1, first.size()));
        }
    }

    private void lookUpInit() {
        ProcessId known = init;
        if (known != null && standsForInit()) {
            process = known.toHandle().orElse(null);
        }
    }

    private boolean standsForInit() {
        return isMain() && hasPidNamespace();
    }

    /** Returns whether all was taken. If not, the channel will also end, and what came before its end says why. */
    boolean send(List<ByteBuffer> buffers) {
        writing.lock();
        try {
            for (ByteBuffer buffer : buffers) {
                channel.write(buffer);
            }
            return true;
        } catch (IOException e) {
            LOG.trace("The init takes no more frames", e);
            return false;
        } finally {
            writing.unlock();
        }
    }

    /** Says how the command that is about to be sent relates to its caller. */
    void commit(boolean tie, boolean relayed, Observer watcher) {
        tied = tie;
        signals.expectRelay(relayed || sharesInput); // Only a live init can tell the caller what has been read.
        observer = watcher;
    }

    /** Says which command is about to be sent, and whether it is for {@code run}. */
    void expect(@Nullable Command command, boolean captured) {
        // For a tail the init is to cut nothing, but one of the first release stops at 4 GiB.
        mayCutOutput = command != null && command.hasCaptureLimit() && !command.capturesTail();
        capture = new Capture(command != null && captured ? command.captureLimit() : 0);
        getsHandle = !captured;
        sharesInput = command != null
                && (command.stdin().kind().equals(Redirect.Kind.INHERIT)
                        || command.stdin().file().isPresent());
        if (!captured) {
            lookUpInit();
        }
    }

    /** Says that the init may come to hold output of further commands, which a kill must not lose. */
    void expectRelay() {
        signals.expectRelay(true);
    }

    @Override
    public void received(ByteBuffer bytes) {
        try {
            frames.add(bytes);
        } catch (IllegalArgumentException e) {
            LOG.error("An init sent a malformed report", e);
            letGo("its init sent a malformed report");
        }
    }

    private void frame(int type, Fields fields) {
        switch (type) {
            case Protocol.FRAME_ANCHOR -> {
                ProcessId anchor = new ProcessId(fields.takeInt(), fields.takeLong());
                init = anchor;
                channel.anchor(anchor);
                anchored.complete(true);
            }
            case Protocol.FRAME_READY -> {
                features = fields.takeInt();
                ready.complete(true);
            }
            case Protocol.FRAME_FORKED -> noteFork(fields.takeInt());
            case Protocol.FRAME_STARTED -> noteStart(new ProcessId(fields.takeInt(), fields.takeLong()));
            case Protocol.FRAME_FAILED -> noteFailure(Failure.read(fields));
            case Protocol.FRAME_OUTPUT -> capture.add(fields);
            case Protocol.FRAME_OBSERVED -> observer.observed(fields);
            case Protocol.FRAME_ENDED -> finish(Ending.read(fields));
            default -> throw new IllegalArgumentException("unknown frame " + type);
        }
    }

    /** The JDK makes no handle for a process that has gone, so a command waits for this before it executes. */
    private void noteFork(int pid) {
        process = lookUpCommand(pid).orElse(null);
        send(List.of(Requests.proceed())); // It cannot block: the init has read all that came before.
    }

    private void noteStart(ProcessId command) {
        ProcessId anchor = Objects.requireNonNull(init);
        commandPid = command.pid();
        supervisor = hasPidNamespace() ? anchor : command;
        startNanos = System.nanoTime();
        if (getsHandle && process == null) {
            process = (standsForInit() ? anchor.toHandle() : lookUpCommand(command.pid())).orElse(null);
        }
        observer.started();
        started.complete(true);
        if (terms.init() != null) {
            channel.anchor(anchor);
        }
    }

    /** Its parent tells the command from a later process with the same pid. */
    private Optional<ProcessHandle> lookUpCommand(int pid) {
        long parent = Objects.requireNonNull(init).pid();
        return ProcessHandle.of(pid)
                .filter(found -> found.parent().map(ProcessHandle::pid).orElse(0L) == parent);
    }

    /** A sandbox's failure is passed on only when its init has gone, so that nothing of it remains. */
    private void noteFailure(Failure reported) {
        // After a kill, the stage fails at whatever it was about to do for the init. That is no cause.
        if (failure == null && !signals.killRequested()) {
            failure = reported;
        }
        if (!isMain() || reported.step() == Step.ENTER) {
            closed();
        }
    }

    @Override
    public void closed() {
        finish(Ending.killed(Duration.ofNanos(hasStarted() ? System.nanoTime() - startNanos : 0)));
    }

    private void finish(Ending reported) {
        if (!over.compareAndSet(false, true)) {
            return;
        }
        Ending end = withLoss(signals.withBlame(reported));
        initDeparts = isMain() && !end.outputPending();
        channel.close();
        terms.belongings().sandboxEnded();
        if (hasStarted()) {
            pipes.commandEnded(standsForInit() && !end.outputPending());
            observer.ended(end.outcome());
        } else {
            pipes.close();
        }
        forget.accept(this);
        ending.complete(end);
        anchored.complete(false);
        ready.complete(false);
        started.complete(false);
    }

    private Ending withLoss(Ending end) {
        if (mayCutOutput || !(end.stdout().truncated() || end.stderr().truncated())) {
            return end;
        }
        LOG.warn(
                "The output of process {} was cut at the default capture limit of 16 MiB, so its run has failed; set"
                        + " Command.Builder.captureLimit, or redirect the output to a file",
                pid());
        return end.with(end.outcome().toBuilder().outputLost(true).build());
    }

    /** Stops following the job. If the init still holds it as tied, it ends it. */
    void letGo(String reason) {
        if (over.compareAndSet(false, true)) {
            channel.close();
            pipes.close();
            terms.belongings().abandon();
            forget.accept(this);
            ending.completeExceptionally(new SandboxDetachedException(reason));
            anchored.complete(false);
            ready.complete(false);
            started.complete(false);
        }
    }

    /** Lets go of a sandbox whose main command another job has taken over, with its belongings. */
    void handOver() {
        if (over.compareAndSet(false, true)) {
            channel.close();
            pipes.close();
            forget.accept(this);
            ending.completeExceptionally(new SandboxDetachedException("it was handed over"));
        }
    }

    void untie() {
        if (tied) {
            tied = false;
            send(List.of(Requests.untie()));
        }
    }

    void resize(Terminal size) {
        send(List.of(Requests.resize(size)));
    }

    void signal(int number) {
        signals.send(number);
    }

    /** Kills it in any state. */
    void abort() {
        signal(Protocol.SIGKILL);
    }

    /** Kills it, waits, and releases all that it has. */
    void discard() {
        abort();
        if (!awaitEnd(Threads.PATIENCE)) {
            letGo("it did not end when it was killed");
        }
        pipes.close();
        terms.belongings().close();
    }

    /** Gives a launch that is under way the time to start or fail. */
    void settle() {
        Threads.await(started, Threads.PATIENCE);
    }

    boolean awaitReady() {
        return ready.join();
    }

    boolean awaitStart() {
        return started.join();
    }

    /** Returns false if the init has neither started the command nor refused it in time. */
    boolean awaitAnswer(Duration timeout) {
        return Threads.await(started, timeout);
    }

    boolean awaitEnd(Duration timeout) {
        return Threads.await(ending, timeout);
    }

    boolean hasStarted() {
        return supervisor != null;
    }

    boolean isReady() {
        return ready.getNow(false) && !over.get();
    }

    boolean isOver() {
        return over.get();
    }

    boolean isMain() {
        return terms.plan() != null;
    }

    boolean hasPidNamespace() {
        Plan plan = terms.plan();
        return plan == null || plan.policy().pidNamespace();
    }

    boolean isTied() {
        return tied;
    }

    /** Returns the pid that a handle shows. */
    int pid() {
        return isMain() ? Objects.requireNonNull(supervisor).pid() : commandPid;
    }

    /** Returns the JDK's handle on the process with that pid, unless it had gone before it could be looked up. */
    Optional<ProcessHandle> process() {
        return Optional.ofNullable(process);
    }

    Optional<ProcessId> init() {
        return Optional.ofNullable(init);
    }

    /** Returns the init if the job's end has left it nothing to do but exit. */
    Optional<ProcessId> departingInit() {
        return initDeparts ? init() : Optional.empty();
    }

    /** Returns the process that a handle is anchored on, once the command has started. */
    Optional<ProcessId> supervisor() {
        return Optional.ofNullable(supervisor);
    }

    Optional<Failure> failure() {
        return Optional.ofNullable(failure);
    }

    /** For a launch that ended with no report. */
    SandboxException unexplained() {
        if (ending.isCompletedExceptionally() || signals.killRequested()) {
            return new SandboxUnavailableException(
                    "the launch was cut short, because the backend or the calling bundle has stopped");
        }
        return new SandboxException(
                isMain()
                        ? "the sandbox was killed before its command had started"
                        : "the sandbox ended before the command had started");
    }

    int features() {
        return features;
    }

    @Nullable
    Caller caller() {
        return terms.caller();
    }

    Terms terms() {
        return terms;
    }

    Pipes pipes() {
        return pipes;
    }

    CompletableFuture<Ending> ending() {
        return ending;
    }

    Capture capture() {
        return capture;
    }
}
