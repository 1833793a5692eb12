package cage.core.launch.impl;

import cage.api.Command;
import cage.api.SandboxException;
import cage.core.diagnosis.impl.Explanation;
import cage.core.plan.impl.Order;
import cage.core.plan.impl.Plan;
import cage.core.spi.Errno;
import cage.core.spi.ProcessId;
import cage.core.spi.Threads;
import cage.core.wire.impl.Step;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Starts a command in a sandbox that already runs. */
final class FurtherCommand {
    /** A change of ids shuts the init's door for a moment to a caller without CAP_SYS_PTRACE. These span 255 ms. */
    private static final int RETRIES = 8;

    private FurtherCommand() {}

    /**
     * Returns once the command is executing.
     *
     * @param plan the sandbox's, where this JVM knows it
     */
    static Job start(
            Engine engine,
            @Nullable Caller caller,
            ProcessId init,
            @Nullable Plan plan,
            Command command,
            boolean capture)
            throws SandboxException {
        Job job = knock(engine, caller, init, command, capture);
        for (int retry = 0; retry < RETRIES && foundDoorShut(job); retry++) {
            Threads.await(new CompletableFuture<>(), Duration.ofMillis(1L << retry));
            job = knock(engine, caller, init, command, capture);
        }
        if (!job.awaitStart()) {
            throw job.failure()
                    .map(failure -> Explanation.toException(failure, plan, command))
                    .orElseGet(job::unexplained);
        }
        return job;
    }

    private static boolean foundDoorShut(Job job) {
        return job.failure()
                .filter(failure -> failure.step() == Step.ENTER && failure.errno() == Errno.EPERM)
                .isPresent();
    }

    /** Returns once the command has been started or refused. */
    private static Job knock(Engine engine, @Nullable Caller caller, ProcessId init, Command command, boolean capture)
            throws SandboxException {
        Job job;
        try {
            Order order = new Order(command, capture);
            List<ByteBuffer> frames = order.toFrames();
            job = engine.connect(
                    new Job.Terms(caller, null, init, Belongings.none()),
                    driver -> driver.enter(init, order.sources()));
            job.expect(command, capture);
            job.begin(frames);
        } catch (IOException e) {
            throw Engine.asSandboxException(e);
        }
        if (!job.awaitAnswer(Job.ANSWER_TIME)) {
            job.letGo("its supervisor did not answer");
            throw new SandboxException("cannot exec: the sandbox's supervisor does not answer; it may be stopped");
        }
        return job;
    }

    static SandboxException noDoor(String name) {
        return new SandboxException("cannot exec in the sandbox " + name + ": it has no PID namespace, and so no init");
    }
}
