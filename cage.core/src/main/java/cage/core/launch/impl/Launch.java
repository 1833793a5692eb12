package cage.core.launch.impl;

import cage.api.Command;
import cage.api.NameInUseException;
import cage.api.Outcome;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.core.diagnosis.impl.Explanation;
import cage.core.names.impl.Lookup;
import cage.core.names.impl.Names;
import cage.core.plan.impl.Order;
import cage.core.plan.impl.Plan;
import cage.core.spi.Errno;
import cage.core.spi.ProcessId;
import cage.core.spi.StreamSource;
import cage.core.wire.impl.Description;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Fields;
import cage.core.wire.impl.Step;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One launch of a main command, in a new sandbox or in one that waits. */
final class Launch {
    /** Gets the command to a sandbox. */
    interface Route {
        Job send(Launch launch) throws IOException;
    }

    private static final List<Redirect.Kind> DIRECT_OUTPUTS =
            List.of(Redirect.Kind.PIPE, Redirect.Kind.DISCARD, Redirect.Kind.STDOUT);

    private final Engine engine;
    private final @Nullable Caller caller;
    private final Events.Event event;
    private final boolean capture;
    private final boolean tied;
    private @Nullable Consumer<Fields> reports;

    /**
     * Creates one.
     *
     * @param command null for a sandbox without a main command
     * @param capture whether this is for {@code run}
     */
    Launch(
            Engine engine,
            @Nullable Caller caller,
            String name,
            SandboxPolicy policy,
            @Nullable Command command,
            boolean capture) {
        this.engine = engine;
        this.caller = caller;
        this.capture = capture;
        event = new Events.Event(Names.check(name), engine.name(), policy, Optional.ofNullable(command));
        tied = capture || policy.stopWithCaller();
    }

    SandboxProcess start(Route route) throws SandboxException {
        return new Handle(engine, started(route), event.name(), command());
    }

    RunResult run(Route route) throws SandboxException, InterruptedException {
        return Capture.run(() -> started(route));
    }

    /** Sends the plan and the command to a new stage. */
    Job toNewSandbox() throws IOException {
        return toNewSandbox(engine.compile(event.policy()), null);
    }

    /** The same for a plan whose init may report calls, which go to the consumer on the driver's thread. */
    Job toNewSandbox(Plan plan, @Nullable Consumer<Fields> reports) throws IOException {
        this.reports = reports;
        Order order = order();
        Job job = spawn(plan, order);
        // With no word even from the stage nothing has run, as when a helper died with the request unread.
        if (!job.awaitStart() && job.init().isEmpty() && job.failure().isEmpty()) {
            job.discard();
            return spawn(plan, order);
        }
        return job;
    }

    /** Sends the command to a sandbox that waits. Empty if that has died or cannot be reached; it is then discarded. */
    Optional<Job> toWaitingSandbox(Job waiting) throws IOException {
        Job.Terms terms = waiting.terms();
        Order order = order();
        List<ByteBuffer> frames = frames(Objects.requireNonNull(terms.plan()), order);
        try {
            terms.belongings().commandStarts(event.name(), terms.plan());
        } catch (SandboxException e) {
            waiting.discard();
            throw e;
        }
        Job job = waiting;
        boolean sent = true;
        if (order.needsMoreThanPipes()) {
            ProcessId init = waiting.init().orElseThrow();
            job = commit(engine.connect(
                    new Job.Terms(caller, terms.plan(), init, terms.belongings()),
                    driver -> driver.enter(init, order.sources())));
            job.begin(frames);
        } else {
            sent = commit(job).send(frames);
        }
        if (!job.awaitAnswer(Job.ANSWER_TIME)) {
            job.discard();
            throw new SandboxException(
                    "a sandbox of the pool did not answer, and was killed; it may have been stopped");
        }
        // Only a command that is known not to have arrived may be sent to another sandbox.
        boolean arrived =
                job.failure().map(failure -> failure.step() != Step.ENTER).orElse(sent);
        if (!job.hasStarted()) {
            waiting.discard();
        } else if (!job.equals(waiting)) {
            waiting.handOver();
        }
        return arrived ? Optional.of(job) : Optional.empty();
    }

    /** Starts to set up a sandbox that will wait for its command, with the pipes that most commands want. */
    static Job prepare(Engine engine, @Nullable Caller caller, Plan plan) throws SandboxException {
        Belongings belongings = Belongings.of(plan);
        try {
            ByteBuffer frame = plan.toFrame(belongings.layerFolder(), true).toBuffer();
            Job job = engine.connect(
                    new Job.Terms(caller, plan, null, belongings), driver -> driver.spawn(StreamSource.PIPES));
            job.begin(List.of(frame));
            return job;
        } catch (SandboxException e) {
            belongings.close();
            throw e;
        }
    }

    private Job started(Route route) throws SandboxException {
        engine.events().prepare();
        SandboxException failure;
        try {
            Job job = route.send(this);
            if (job.awaitStart()) {
                return job;
            }
            failure = job.failure()
                    .map(reported -> explain(reported, job.terms().plan()))
                    .orElseGet(job::unexplained);
            job.discard();
        } catch (IOException e) {
            failure = Engine.asSandboxException(e);
        }
        engine.events().failed(event, failure);
        throw failure;
    }

    private SandboxException explain(Failure failure, @Nullable Plan plan) {
        if (failure.step() == Step.NAME && failure.errno() == Errno.EADDRINUSE) {
            return new NameInUseException(event.name(), new Lookup(engine).describeHolder(event.name()));
        }
        return Explanation.toException(failure, plan, command());
    }

    private Job spawn(Plan plan, Order order) throws IOException {
        Belongings belongings = Belongings.of(plan);
        try {
            List<ByteBuffer> frames = new ArrayList<>(
                    List.of(plan.toFrame(belongings.layerFolder(), false).toBuffer()));
            frames.addAll(frames(plan, order));
            belongings.commandStarts(event.name(), plan);
            Job job = commit(engine.connect(
                    new Job.Terms(caller, plan, null, belongings), driver -> driver.spawn(order.sources())));
            job.begin(frames);
            return job;
        } catch (IOException e) {
            belongings.close();
            throw e;
        }
    }

    private Order order() throws IOException {
        return new Order(command(), event.policy(), capture);
    }

    private List<ByteBuffer> frames(Plan plan, Order order) throws SandboxException {
        if (command() == null && !event.policy().pidNamespace()) {
            throw new SandboxException("a sandbox without a main command needs a PID namespace, since exec does");
        }
        List<String> arguments = event.command().map(Command::arguments).orElse(List.of());
        Description description = plan.describe(engine.name(), caller == null ? "" : caller.bundle(), arguments);
        return order.toFrames(Names.address(event.name()), Names.infoAddress(event.name()), description, tied);
    }

    private Job commit(Job job) {
        Events events = engine.events();
        Events.Event subject = event;
        Consumer<Fields> listener = reports;
        job.expect(command(), capture);
        job.commit(tied, relaysOutput(), new Job.Observer() {
            @Override
            public void started() {
                events.started(subject);
            }

            @Override
            public void observed(Fields report) {
                if (listener != null) {
                    listener.accept(report);
                }
            }

            @Override
            public void ended(Outcome outcome) {
                events.ended(subject, outcome);
            }
        });
        return job;
    }

    /** Returns whether output that outlasts a kill may pass through the init on its way. */
    private boolean relaysOutput() {
        Command command = command();
        if (command == null) {
            return true; // It is there for further commands, also those that are started by name.
        }
        List<Redirect.Kind> outputs =
                List.of(command.stdout().kind(), command.stderr().kind());
        return command.terminal().isPresent()
                || event.policy().maxOutput().isPresent()
                || !DIRECT_OUTPUTS.containsAll(outputs);
    }

    private @Nullable Command command() {
        return event.command().orElse(null);
    }
}
