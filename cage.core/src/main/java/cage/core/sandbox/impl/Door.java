package cage.core.sandbox.impl;

import cage.api.Command;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.core.explain.impl.Exceptions;
import cage.core.explain.impl.Explanation;
import cage.core.names.impl.Info;
import cage.core.names.impl.Lookup;
import cage.core.plan.impl.CommandPlan;
import cage.core.plan.impl.SandboxPlan;
import cage.core.spi.Errno;
import cage.core.spi.ProcessId;
import cage.core.spi.Threads;
import cage.core.wire.impl.Requests;
import cage.core.wire.impl.Step;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The way for further commands into a sandbox that runs. */
public final class Door {
    /** A change of ids shuts the init's door for a moment to a caller without CAP_SYS_PTRACE. These span 255 ms. */
    private static final int RETRIES = 8;

    private final Owner owner;
    private final ProcessId init;

    /** Null for a sandbox that was found by name. */
    private final @Nullable SandboxPlan plan;

    Door(Owner owner, ProcessId init, @Nullable SandboxPlan plan) {
        this.owner = owner;
        this.init = init;
        this.plan = plan;
    }

    /** Returns that of the sandbox with a name, which any JVM may have started. */
    public static Door find(Owner owner, Lookup lookup, String name) throws SandboxException {
        ProcessId supervisor = lookup.supervisor(name);
        Info found = lookup.inspect(name, Execution.ANSWER_TIME);
        SandboxInfo info = found.toValue();
        if (!info.state().equals(SandboxInfo.State.RUNNING) || info.pid().orElse(0) != supervisor.pid()) {
            throw new SandboxException(
                    "cannot exec in the sandbox " + name + ": its supervisor is unresponsive; it may be stopped");
        }
        // Without an init the supervisor is the untrusted command, which must never be handed descriptors. Nor
        // must a command that has bound the name itself, through the host's network, and forged the reply.
        if (!found.hasDoor() || !Lookup.isInit(supervisor)) {
            throw missing(name);
        }
        return new Door(owner, supervisor, null);
    }

    static SandboxException missing(String name) {
        return new SandboxException("cannot exec in the sandbox " + name + ": it has no PID namespace, and so no init");
    }

    /**
     * Returns once the command is executing.
     *
     * @param captured whether this is for {@code run}
     */
    public Execution start(Command command, boolean captured) throws SandboxException {
        CommandPlan compiled;
        try {
            compiled = new CommandPlan(command, plan == null ? null : plan.policy(), captured);
        } catch (IOException e) {
            throw Exceptions.of(e);
        }
        boolean byCourier = CallersStreams.haveLargeFile(command);
        Execution execution = knock(compiled, byCourier);
        if (byCourier && (wasTurnedAway(execution, Errno.EMFILE) || wasTurnedAway(execution, Errno.EPROTO))) {
            // An init of the first release takes no stand-in, and relays the file.
            byCourier = false;
            execution = knock(compiled, false);
        }
        for (int retry = 0; retry < RETRIES && wasTurnedAway(execution, Errno.EPERM); retry++) {
            Threads.await(new CompletableFuture<>(), Duration.ofMillis(1L << retry));
            execution = knock(compiled, byCourier);
        }
        if (!execution.awaitStart()) {
            throw Explanation.toException(execution.failure().orElseThrow(execution::unexplained), plan, command);
        }
        return execution;
    }

    ProcessId init() {
        return init;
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
    private Execution knock(CommandPlan command, boolean byCourier) throws SandboxException {
        List<ByteBuffer> frames = new ArrayList<>(command.toFrames());
        if (byCourier) {
            frames.add(0, Requests.enter(init));
        }
        Execution execution = owner.roster()
                .connect(
                        owner,
                        driver -> new FurtherExecution(
                                owner,
                                byCourier ? driver.spawn(command.sources()) : driver.enter(init, command.sources()),
                                this));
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
