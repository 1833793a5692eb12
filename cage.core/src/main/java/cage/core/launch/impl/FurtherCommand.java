package cage.core.launch.impl;

import cage.api.Command;
import cage.api.SandboxException;
import cage.core.diagnosis.impl.Explanation;
import cage.core.plan.impl.Order;
import cage.core.plan.impl.Plan;
import cage.core.spi.ProcessId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Starts a command in a sandbox that already runs. */
final class FurtherCommand {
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
        if (!job.awaitStart()) {
            throw job.failure()
                    .map(failure -> Explanation.toException(failure, plan, command))
                    .orElseGet(job::unexplained);
        }
        return job;
    }

    static SandboxException noDoor(String name) {
        return new SandboxException("cannot exec in the sandbox " + name + ": it has no PID namespace, and so no init");
    }
}
