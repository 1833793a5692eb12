package cage.core.sandbox.impl;

import cage.api.Command;
import cage.api.NameInUseException;
import cage.api.SandboxException;
import cage.core.explain.impl.Explanation;
import cage.core.names.impl.Lookup;
import cage.core.plan.impl.CommandPlan;
import cage.core.plan.impl.Isolation;
import cage.core.plan.impl.SandboxPlan;
import cage.core.spi.Errno;
import cage.core.spi.ProcessId;
import cage.core.spi.StreamSource;
import cage.core.wire.impl.Description;
import cage.core.wire.impl.Ending;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Names;
import cage.core.wire.impl.Step;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One sandbox that this JVM has started: its set-up, its init, its belongings, and how it gets its main command. */
public final class Sandbox implements InitConnection.SetUpReports {
    private final Owner owner;
    private final SandboxPlan plan;
    private final Belongings belongings;

    // Both complete with false if the sandbox is over first.
    private final CompletableFuture<Boolean> anchored = new CompletableFuture<>();
    private final CompletableFuture<Boolean> ready = new CompletableFuture<>();

    /** The one whose channel went to the stage. */
    private volatile @Nullable MainExecution first;

    private volatile @Nullable ProcessId init;
    private volatile int features;

    private Sandbox(Owner owner, SandboxPlan plan) throws SandboxException {
        this.owner = owner;
        this.plan = plan;
        belongings = Belongings.of(plan);
    }

    /** Sets a new sandbox up, and returns once its command is executing. If this throws, nothing of it remains. */
    public static Execution launch(Owner owner, SandboxPlan plan, MainCommand main) throws IOException {
        CommandPlan command = new CommandPlan(main.command(), plan.policy(), main.captured());
        MainExecution execution = new Sandbox(owner, plan).spawn(main, command);
        // With no word even from the stage nothing has run, as when a helper died with the request unread.
        if (!execution.awaitStart()
                && execution.init().isEmpty()
                && execution.failure().isEmpty()) {
            execution.discard();
            execution = new Sandbox(owner, plan).spawn(main, command);
        }
        return requireStart(execution, plan, main);
    }

    /** Starts to set up a sandbox that will wait for its command, with the pipes that most commands want. */
    public static Sandbox prepare(Owner owner, SandboxPlan plan) throws SandboxException {
        Sandbox sandbox = new Sandbox(owner, plan);
        try {
            ByteBuffer frame =
                    plan.toFrame(sandbox.belongings.layerFolder(), true).toBuffer();
            MainExecution waiting = sandbox.connect(StreamSource.PIPES);
            waiting.listen();
            waiting.connection.send(List.of(frame));
            return sandbox;
        } catch (SandboxException e) {
            sandbox.belongings.close();
            throw e;
        }
    }

    /** Waits for the set-up of a prepared sandbox, and returns what failed. Unless it is ready, it is discarded. */
    public Optional<Failure> awaitSetUp() throws SandboxException {
        if (ready.join()) {
            return Optional.empty();
        }
        try {
            return Optional.of(first().failure().orElseThrow(first()::unexplained));
        } finally {
            discard();
        }
    }

    /** Returns whether it is set up and alive. */
    public boolean isReady() {
        return ready.getNow(false) && !first().isOver();
    }

    /** Returns the {@code FEATURE_} flags of one that is ready. */
    public int features() {
        return features;
    }

    public SandboxPlan plan() {
        return plan;
    }

    /** Returns false if the command's streams need a stage, which a sandbox that waits no longer has. */
    public boolean canTake(Command command) {
        return !CallersStreams.haveLargeFile(command)
                && (plan.policy().newSession() || !CallersStreams.haveTerminal(command));
    }

    /**
     * Gives a sandbox that waits its command, and returns once that is executing.
     *
     * @return empty if the sandbox has died or cannot be reached, and the command is known not to have arrived
     */
    public Optional<Execution> take(MainCommand main) throws IOException {
        CommandPlan command = new CommandPlan(main.command(), plan.policy(), main.captured());
        List<ByteBuffer> frames = framesOf(main, command);
        belongings.commandStarts(main.name(), plan);
        MainExecution waiting = first();
        MainExecution execution = waiting;
        boolean sent = true;
        if (command.needsMoreThanPipes()) {
            ProcessId known = init().orElseThrow();
            execution = owner.roster()
                    .connect(owner, driver -> new MainExecution(owner, driver.enter(known, command.sources()), this));
            execution.expect(main, command);
            execution.listen();
            execution.connection.send(frames);
        } else {
            execution.expect(main, command);
            sent = execution.connection.send(frames);
        }
        if (!execution.awaitAnswer(Execution.ANSWER_TIME)) {
            execution.discard();
            throw new SandboxException(
                    "a sandbox of the pool did not answer, and was killed; it may have been stopped");
        }
        boolean arrived =
                execution.failure().map(failure -> failure.step() != Step.ENTER).orElse(sent);
        if (!execution.hasStarted()) {
            waiting.discard();
        } else if (!execution.equals(waiting)) {
            waiting.letGo("it was handed over", Belongings.none());
        }
        return arrived ? Optional.of(requireStart(execution, plan, main)) : Optional.empty();
    }

    /** Kills one that has taken no command, waits, and releases all that it has. */
    public void discard() {
        first().discard();
    }

    @Override
    public void anchored(ProcessId anchor) {
        init = anchor;
        anchored.complete(true);
    }

    @Override
    public void ready(int found) {
        features = found;
        ready.complete(true);
    }

    /** The main command has ended, or will never start. */
    void ended(Ending end) {
        ProcessId known = init;
        if (known != null && !end.outputPending()) {
            owner.roster().departs(known);
        }
        belongings.sandboxEnded();
    }

    Optional<ProcessId> init() {
        return Optional.ofNullable(init);
    }

    Belongings belongings() {
        return belongings;
    }

    private MainExecution first() {
        return Objects.requireNonNull(first);
    }

    private MainExecution spawn(MainCommand main, CommandPlan command) throws IOException {
        try {
            List<ByteBuffer> setUp =
                    List.of(plan.toFrame(belongings.layerFolder(), false).toBuffer());
            List<ByteBuffer> frames = framesOf(main, command);
            belongings.commandStarts(main.name(), plan);
            MainExecution execution = connect(command.sources());
            execution.expect(main, command);
            execution.listen();
            // A handle needs the init looked up, for which there is time while it does the whole set-up.
            if (execution.connection.send(setUp) && (main.captured() || anchored.join())) {
                execution.lookUpInit();
                execution.connection.send(frames);
            }
            return execution;
        } catch (IOException e) {
            belongings.close();
            throw e;
        }
    }

    private MainExecution connect(List<StreamSource> streams) throws SandboxException {
        MainExecution execution =
                owner.roster().connect(owner, driver -> new MainExecution(owner, driver.spawn(streams), this));
        first = execution;
        var unused = execution.ending().whenComplete((end, lost) -> {
            anchored.complete(false);
            ready.complete(false);
        });
        return execution;
    }

    private List<ByteBuffer> framesOf(MainCommand main, CommandPlan command) throws SandboxException {
        Command given = main.command();
        if (given == null) {
            plan.isolation().require(Isolation.Ability.NO_MAIN_COMMAND);
        }
        Description description =
                plan.describe(owner.roster().backend(), owner.bundle(), given == null ? List.of() : given.arguments());
        return command.toFrames(
                Names.address(main.name()), Names.infoAddress(main.name()), description, main.isTied(plan));
    }

    private static Execution requireStart(MainExecution execution, SandboxPlan plan, MainCommand main)
            throws SandboxException {
        if (execution.awaitStart()) {
            return execution;
        }
        try {
            Failure failure = execution.failure().orElseThrow(execution::unexplained);
            if (failure.step() == Step.NAME && failure.errno() == Errno.EADDRINUSE) {
                Lookup lookup = new Lookup(execution.owner.roster().driver());
                throw new NameInUseException(main.name(), lookup.describeHolder(main.name()));
            }
            throw Explanation.toException(failure, plan, main.command());
        } finally {
            execution.discard();
        }
    }
}
