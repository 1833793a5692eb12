package cage.core.sandbox.impl;

import cage.api.Command;
import cage.api.Isolation;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.api.SandboxPolicy;
import cage.core.explain.impl.Exceptions;
import cage.core.explain.impl.Explanation;
import cage.core.names.impl.Info;
import cage.core.names.impl.Lookup;
import cage.core.plan.impl.CommandLimits;
import cage.core.plan.impl.CommandPlan;
import cage.core.plan.impl.SandboxPlan;
import cage.core.plan.impl.SecretVariables;
import cage.core.spi.Channel;
import cage.core.spi.Driver;
import cage.core.spi.Errno;
import cage.core.spi.ProcessId;
import cage.core.spi.StreamSource;
import cage.core.spi.Threads;
import cage.core.wire.impl.Description;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Requests;
import cage.core.wire.impl.Step;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The way for further commands into a sandbox that runs. */
public final class Door {
    /** Looks for one. */
    public interface Finder {
        Door find() throws SandboxException;
    }

    /** A change of ids shuts the init's door for a moment to a caller without CAP_SYS_PTRACE. These span 255 ms. */
    private static final int RETRIES = 8;

    private final Owner owner;
    private final ProcessId init;
    private final Isolation isolation;

    /** Null for a sandbox that was found by name. */
    private final @Nullable SandboxPlan plan;

    /** Null for any other. */
    private final @Nullable Info found;

    Door(Owner owner, ProcessId init, @Nullable SandboxPlan plan, @Nullable Info found, Isolation isolation) {
        this.found = found;
        this.owner = owner;
        this.init = init;
        this.plan = plan;
        this.isolation = isolation;
    }

    /** Returns that of the sandbox with a name, which any JVM may have started, if this command may enter it. */
    public static Door find(Owner owner, Lookup lookup, String name, Command command) throws SandboxException {
        ProcessId supervisor = lookup.supervisor(name);
        Info found = lookup.inspect(name, Execution.ANSWER_TIME);
        SandboxInfo info = found.toValue();
        if (!info.state().equals(SandboxInfo.State.RUNNING) || info.pid().orElse(0) != supervisor.pid()) {
            throw new SandboxException(
                    "cannot exec in the sandbox " + name + ": its supervisor is unresponsive; it may be stopped");
        }
        // Without an init the supervisor is the untrusted command, which must never be handed descriptors. Nor
        // must a command that has bound the name itself, through the host's network, and forged the reply.
        // Where there is a warden, the courier makes sure of that.
        Door door = new Door(owner, supervisor, null, found, info.isolation().orElseThrow());
        if (!found.hasDoor() || !(door.hasWarden() || Lookup.isInit(supervisor))) {
            throw missing(name);
        }
        SecretVariables.check(command, info);
        return door;
    }

    static SandboxException missing(String name) {
        return new SandboxException("cannot exec in the sandbox " + name + ": it has no PID namespace, and so no init");
    }

    /**
     * Returns once the command is executing.
     *
     * @param captured whether this is for {@code run}
     */
    public Execution start(Command asked, boolean captured, MainCommand.Observer observer) throws SandboxException {
        if (plan == null && asked.usesEntrypoint()) {
            throw new SandboxException(
                    "a sandbox that was found by name does not tell its entry point; name the program with Command.of");
        }
        Command command = plan == null ? asked : plan.root().complete(asked);
        CommandPlan compiled;
        try {
            compiled = new CommandPlan(command, plan == null ? null : plan.policy(), captured);
        } catch (IOException e) {
            throw Exceptions.of(e);
        }
        Belongings belongings = found == null ? Belongings.none() : Belongings.ofGuest(found.toValue());
        try {
            return start(command, compiled, belongings, observer);
        } catch (SandboxException e) {
            belongings.close();
            throw e;
        }
    }

    private Execution start(Command command, CommandPlan compiled, Belongings belongings, MainCommand.Observer observer)
            throws SandboxException {
        boolean byCourier = CallersStreams.haveLargeFile(command);
        Execution execution = knock(compiled, byCourier, belongings, observer);
        if (byCourier && (wasTurnedAway(execution, Errno.EMFILE) || wasTurnedAway(execution, Errno.EPROTO))) {
            // An init of the first release takes no stand-in, and relays the file.
            byCourier = false;
            execution = knock(compiled, false, belongings, observer);
        }
        for (int retry = 0; retry < RETRIES && wasTurnedAway(execution, Errno.EPERM); retry++) {
            Threads.await(new CompletableFuture<>(), Duration.ofMillis(1L << retry));
            execution = knock(compiled, byCourier, belongings, observer);
        }
        if (!execution.awaitStart()) {
            Failure failure = execution.failure().orElseThrow(execution::unexplained);
            if (failure.step() == Step.PROTOCOL && CommandLimits.areSet(command)) {
                throw new SandboxException("cannot exec with cpu-time, memory or max-output: an earlier release of cage"
                        + " started the sandbox, and cannot limit a single command; start the sandbox anew");
            }
            throw Explanation.toException(failure, plan, command);
        }
        return execution;
    }

    /** Returns the policy of a sandbox that this JVM has started. */
    public Optional<SandboxPolicy> policy() {
        return Optional.ofNullable(plan).map(SandboxPlan::policy);
    }

    /** Returns what any other says of itself. */
    public Optional<SandboxInfo> found() {
        return Optional.ofNullable(found).map(Info::toValue);
    }

    public Description.Reach reach() {
        return plan != null ? plan.reach() : Objects.requireNonNull(found).reach();
    }

    ProcessId init() {
        return init;
    }

    Isolation isolation() {
        return isolation;
    }

    /** Opens a channel that brings the streams. Only a courier knows the way through a warden. */
    Channel open(Driver driver, List<StreamSource> streams, boolean byCourier) throws IOException {
        return byCourier || hasWarden() ? driver.spawn(streams) : driver.enter(init, streams);
    }

    /** Returns the frames that tell a courier where to go. */
    List<ByteBuffer> greeting(boolean byCourier) {
        return byCourier || hasWarden() ? List.of(Requests.enter(init, hasWarden())) : List.of();
    }

    private boolean hasWarden() {
        return isolation.equals(Isolation.landlock());
    }

    private static boolean wasTurnedAway(Execution execution, int errno) {
        return execution
                .failure()
                .filter(failure -> failure.step() == Step.ENTER && failure.errno() == errno)
                .isPresent();
    }

    /**
     * Returns once the command has been started or refused.
     *
     * @param byCourier whether a stage is to bring the descriptors, with a stand-in for the file on stdin
     */
    private Execution knock(
            CommandPlan command, boolean byCourier, Belongings belongings, MainCommand.Observer observer)
            throws SandboxException {
        List<ByteBuffer> frames = new ArrayList<>(greeting(byCourier));
        frames.addAll(command.toFrames());
        Execution execution = owner.roster()
                .connect(
                        owner,
                        driver -> new FurtherExecution(
                                owner, open(driver, command.sources(), byCourier), this, belongings, observer));
        execution.expect(command);
        execution.listen();
        execution.connection.send(frames);
        if (!execution.awaitAnswer(Execution.ANSWER_TIME)) {
            execution.letGo("its supervisor did not answer");
            throw new SandboxException("cannot exec: the sandbox's supervisor does not answer; it may be stopped");
        }
        return execution;
    }
}
