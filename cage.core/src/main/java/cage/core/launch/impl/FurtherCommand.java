package cage.core.launch.impl;

import cage.api.Command;
import cage.api.SandboxException;
import cage.core.diagnosis.impl.Explanation;
import cage.core.plan.impl.Order;
import cage.core.plan.impl.Plan;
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
import java.util.Objects;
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
        Order order;
        try {
            order = new Order(command, plan == null ? null : plan.policy(), capture);
        } catch (IOException e) {
            throw Engine.asSandboxException(e);
        }
        Job.Terms terms = new Job.Terms(caller, null, init, Belongings.none());
        boolean byCourier = CallersStreams.haveLargeFile(command);
        Job job = knock(engine, terms, order, command, capture, byCourier);
        if (byCourier && (wasTurnedAway(job, Errno.EMFILE) || wasTurnedAway(job, Errno.EPROTO))) {
            // An init of the first release takes no stand-in, and relays the file.
            byCourier = false;
            job = knock(engine, terms, order, command, capture, false);
        }
        for (int retry = 0; retry < RETRIES && wasTurnedAway(job, Errno.EPERM); retry++) {
            Threads.await(new CompletableFuture<>(), Duration.ofMillis(1L << retry));
            job = knock(engine, terms, order, command, capture, byCourier);
        }
        if (!job.awaitStart()) {
            throw job.failure()
                    .map(failure -> Explanation.toException(failure, plan, command))
                    .orElseGet(job::unexplained);
        }
        return job;
    }

    private static boolean wasTurnedAway(Job job, int errno) {
        return job.failure()
                .filter(failure -> failure.step() == Step.ENTER && failure.errno() == errno)
                .isPresent();
    }

    /**
     * Returns once the command has been started or refused.
     *
     * @param byCourier whether a stage is to bring the descriptors, with a stand-in for the file on stdin
     */
    private static Job knock(
            Engine engine, Job.Terms terms, Order order, Command command, boolean capture, boolean byCourier)
            throws SandboxException {
        ProcessId init = Objects.requireNonNull(terms.init());
        List<ByteBuffer> frames = new ArrayList<>(order.toFrames());
        if (byCourier) {
            frames.add(0, Requests.enter(init));
        }
        Job job = engine.connect(
                terms, driver -> byCourier ? driver.spawn(order.sources()) : driver.enter(init, order.sources()));
        job.expect(command, capture);
        job.begin(frames);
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
