package cage.core.sandbox.impl;

import cage.api.Command;
import cage.api.NameInUseException;
import cage.api.SandboxException;
import cage.core.explain.impl.Explanation;
import cage.core.names.impl.Lookup;
import cage.core.plan.impl.CommandPlan;
import cage.core.plan.impl.Confinement;
import cage.core.plan.impl.SandboxPlan;
import cage.core.spi.Errno;
import cage.core.spi.Hatch;
import cage.core.spi.ProcessId;
import cage.core.spi.StreamSource;
import cage.core.wire.impl.Ending;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Names;
import cage.core.wire.impl.Step;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One sandbox that this JVM has started: its set-up, its init, its belongings, and its launch. */
public final class Sandbox implements InitConnection.SetUpReports {
    private static final Duration TIME_TO_REPORT = Duration.ofMillis(250);

    private final Owner owner;
    private final SandboxPlan plan;
    private final Belongings belongings;
    private final Testament testament;

    // These complete with false and empty if the sandbox is over first.
    private final CompletableFuture<Boolean> anchored = new CompletableFuture<>();
    private final CompletableFuture<OptionalInt> features = new CompletableFuture<>();
    private final CompletableFuture<OptionalInt> hatch = new CompletableFuture<>();

    private volatile @Nullable ProcessId init;
    private volatile @Nullable ProcessId last;

    Sandbox(Owner owner, SandboxPlan plan, @Nullable MainCommand main) throws SandboxException {
        this.owner = owner;
        this.plan = plan;
        testament = new Testament(owner.roster().driver());
        belongings = Belongings.of(plan, main);
    }

    /** Sets a new sandbox up, and returns once its command is executing. If this throws, nothing of it remains. */
    public static Execution launch(Owner owner, SandboxPlan plan, MainCommand asked) throws IOException {
        MainCommand main = asked.in(plan);
        CommandPlan command = new CommandPlan(main.command(), plan.policy(), main.captured());
        MainExecution execution = new Sandbox(owner, plan, main).spawn(main, command);
        // With no word even from the stage nothing has run, as when a helper died with the request unread.
        if (!execution.awaitStart()
                && execution.init().isEmpty()
                && execution.failure().isEmpty()) {
            execution.discard();
            execution = new Sandbox(owner, plan, main).spawn(main, command);
        }
        return requireStart(execution, plan, main);
    }

    @Override
    public void anchored(ProcessId started, ProcessId lastToExit) {
        last = lastToExit;
        init = started;
        anchored.complete(true);
    }

    @Override
    public void ready(int found) {
        features.complete(OptionalInt.of(found));
    }

    @Override
    public void hatchOpened(int descriptor) {
        hatch.complete(OptionalInt.of(descriptor));
    }

    @Override
    public void began(int found, Instant time) {
        testament.began(found, time);
    }

    @Override
    public void recording() {
        testament.initRecords();
    }

    /**
     * Has the gateway serve a filtered network. Returns false if the sandbox is over first, and its execution says why.
     * If this throws, the execution is discarded.
     */
    boolean openNetwork(MainCommand main, MainExecution execution) throws SandboxException {
        NetworkLink network = belongings.network().orElse(null);
        if (network == null) {
            return true;
        }
        if (hatch.join().isEmpty()) {
            return false;
        }
        boolean ownNetwork = plan.confinement().hasNamespaces();
        Hatch place = new Hatch(last().orElseThrow(), hatch.join().getAsInt(), init().orElseThrow(), ownNetwork);
        try {
            network.open(main, place, main.isTied(plan));
            return true;
        } catch (SandboxException e) {
            // A set-up that fails takes the hatch with it, and its own report is the cause.
            if (execution.awaitEnd(TIME_TO_REPORT) || execution.failure().isPresent()) {
                return false;
            }
            execution.discard();
            throw e;
        }
    }

    /** The main command has ended, or will never start. */
    void ended(Ending end) {
        ProcessId known = last;
        if (known != null && !end.outputPending()) {
            owner.roster().departs(known);
        }
        belongings.sandboxEnded();
    }

    Optional<ProcessId> init() {
        return Optional.ofNullable(init);
    }

    /** Returns the process whose exit ends all of it: the init, or its warden. */
    Optional<ProcessId> last() {
        return Optional.ofNullable(last);
    }

    SandboxPlan plan() {
        return plan;
    }

    /** Completes with the {@code FEATURE_} flags once an init that was asked to has reported its set-up. */
    CompletableFuture<OptionalInt> features() {
        return features;
    }

    Belongings belongings() {
        return belongings;
    }

    Testament testament() {
        return testament;
    }

    private MainExecution spawn(MainCommand main, CommandPlan command) throws IOException {
        try {
            List<ByteBuffer> setUp =
                    List.of(plan.toFrame(belongings.layerFolder(), false).toBuffer());
            List<ByteBuffer> frames = readyFor(main, command);
            MainExecution execution = connect(command.sources());
            execution.expect(main, command);
            execution.listen();
            // A handle needs the init looked up, for which there is time while it does the whole set-up.
            if (execution.connection.send(setUp)
                    && (main.captured() || anchored.join())
                    && openNetwork(main, execution)) {
                execution.lookUpInit();
                execution.connection.send(frames);
            }
            return execution;
        } catch (IOException e) {
            belongings.close();
            throw e;
        }
    }

    /** Starts a stage. */
    MainExecution connect(List<StreamSource> streams) throws SandboxException {
        MainExecution execution =
                owner.roster().connect(owner, driver -> new MainExecution(owner, driver.spawn(streams), this));
        var unused = execution.ending().whenComplete((end, lost) -> {
            anchored.complete(false);
            features.complete(OptionalInt.empty());
            hatch.complete(OptionalInt.empty());
        });
        return execution;
    }

    /** Returns the way in for a sandbox whose init is running. */
    Door door() {
        return new Door(
                owner, init().orElseThrow(), plan, null, plan.confinement().isolation());
    }

    /** Opens another channel to the init, which is running. The door's greeting must be its first frames. */
    MainExecution enter(List<StreamSource> streams) throws SandboxException {
        Door door = door();
        return owner.roster()
                .connect(owner, driver -> new MainExecution(owner, door.open(driver, streams, false), this));
    }

    /** Readies the belongings for the main command, and returns the frames that start it. */
    List<ByteBuffer> readyFor(MainCommand main, CommandPlan command) throws SandboxException {
        Command given = main.command();
        if (given == null) {
            plan.confinement().require(Confinement.Ability.NO_MAIN_COMMAND);
        }
        byte[] description = plan.describe(
                        owner.roster().backend(), owner.bundle(), given == null ? List.of() : given.arguments())
                .toBytes();
        testament.expect(main.name(), description, main.isTied(plan));
        List<ByteBuffer> frames = command.toFrames(
                Names.address(main.name()), Names.infoAddress(main.name()), description, main.isTied(plan));
        belongings.commandStarts(main.name(), plan);
        return frames;
    }

    /** Returns an execution once it has started, and otherwise discards it and says why. */
    static Execution requireStart(MainExecution execution, SandboxPlan plan, MainCommand main) throws SandboxException {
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
