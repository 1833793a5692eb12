package cage.core.sandbox.impl;

import cage.api.Command;
import cage.api.SandboxException;
import cage.core.plan.impl.CommandLimits;
import cage.core.plan.impl.CommandPlan;
import cage.core.plan.impl.SandboxPlan;
import cage.core.spi.StreamSource;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Step;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/** A sandbox that is set up ahead of its command. Once it has taken one, it is that command's. */
public final class WaitingSandbox {
    private final Sandbox sandbox;

    /** It has the channel that went to the stage, and no command yet. */
    private final MainExecution waiting;

    private WaitingSandbox(Sandbox sandbox, MainExecution waiting) {
        this.sandbox = sandbox;
        this.waiting = waiting;
    }

    /** Starts to set one up, with the pipes that most commands want. */
    public static WaitingSandbox prepare(Owner owner, SandboxPlan plan) throws SandboxException {
        Sandbox sandbox = new Sandbox(owner, plan, null);
        try {
            ByteBuffer frame =
                    plan.toFrame(sandbox.belongings().layerFolder(), true).toBuffer();
            MainExecution waiting = sandbox.connect(StreamSource.PIPES);
            waiting.listen();
            waiting.connection.send(List.of(frame));
            return new WaitingSandbox(sandbox, waiting);
        } catch (SandboxException e) {
            sandbox.belongings().close();
            throw e;
        }
    }

    /** Waits for the set-up, and returns what failed. Unless the sandbox is ready, it is discarded. */
    public Optional<Failure> awaitSetUp() throws SandboxException {
        if (sandbox.features().join().isPresent()) {
            return Optional.empty();
        }
        try {
            return Optional.of(waiting.failure().orElseThrow(waiting::unexplained));
        } finally {
            discard();
        }
    }

    /** Returns whether it is set up and alive. */
    public boolean isReady() {
        return sandbox.features().isDone() && !waiting.isOver();
    }

    /** Returns the {@code FEATURE_} flags of one that was set up. */
    public int features() {
        return sandbox.features().join().orElseThrow();
    }

    public SandboxPlan plan() {
        return sandbox.plan();
    }

    /** Returns false if the command's streams need a stage, which it no longer has, or its limits another set-up. */
    public boolean canTake(Command command) {
        return CommandLimits.fit(plan().policy(), command)
                && !CallersStreams.haveLargeFile(command)
                && (plan().policy().newSession() || !CallersStreams.haveTerminal(command));
    }

    /**
     * Gives it its command, and returns once that is executing.
     *
     * @return empty if the sandbox has died or cannot be reached, and the command is known not to have arrived
     */
    public Optional<Execution> take(MainCommand asked) throws IOException {
        MainCommand main = asked.in(plan());
        // A warden keeps the channel of a dead init open until it has cleared up, so a write would not tell.
        if (!plan().confinement().hasNamespaces()
                && sandbox.init().orElseThrow().hasExited()) {
            discard();
            return Optional.empty();
        }
        CommandPlan command = new CommandPlan(main.command(), plan().policy(), main.captured());
        List<ByteBuffer> frames = sandbox.readyFor(main, command);
        if (!sandbox.openNetwork(main, waiting)) {
            discard();
            return Optional.empty();
        }
        boolean throughDoor = command.needsMoreThanPipes();
        MainExecution execution = throughDoor ? sandbox.enter(command.sources()) : waiting;
        execution.expect(main, command);
        if (throughDoor) {
            execution.listen();
            execution.connection.send(sandbox.door().greeting(false));
        }
        // At the door, only the report of a failure tells that a command has not arrived.
        boolean sent = execution.connection.send(frames) || throughDoor;
        if (!execution.awaitAnswer(Execution.ANSWER_TIME)) {
            execution.discard();
            throw new SandboxException(
                    "a sandbox of the pool did not answer, and was killed; it may have been stopped");
        }
        boolean arrived =
                execution.failure().map(failure -> failure.step() != Step.ENTER).orElse(sent);
        if (!execution.hasStarted()) {
            waiting.discard();
        } else if (throughDoor) {
            waiting.handOver();
        }
        return arrived ? Optional.of(Sandbox.requireStart(execution, plan(), main)) : Optional.empty();
    }

    /** Kills it, waits, and releases all that it has. */
    public void discard() {
        waiting.discard();
    }
}
