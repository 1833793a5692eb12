package cage.core.launch.impl;

import cage.api.RunResult;
import cage.api.SandboxException;
import cage.core.wire.impl.Ending;
import cage.core.wire.impl.Fields;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;

/**
 * The output that the init sends over the channel for {@code run}. The init stops at the capture limit, unless the
 * caller wants the tail. That is kept here, where it outlasts a kill of the init.
 */
final class Capture {
    /** Starts a command whose output is captured. */
    interface Start {
        Job start() throws SandboxException;
    }

    private final Tail stdout;
    private final Tail stderr;

    Capture(int limit) {
        stdout = new Tail(limit);
        stderr = new Tail(limit);
    }

    /** Takes a frame of output. */
    void add(Fields fields) {
        Tail stream = fields.takeChoice(List.of(stdout, stderr)).orElseThrow(IllegalArgumentException::new);
        stream.add(fields.takeBytes());
    }

    /**
     * Starts a job, unless the thread is interrupted, and waits for it. Leaves nothing of it but its copy-on-write
     * changes, which go with the result.
     */
    static RunResult run(Start start) throws SandboxException, InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        Job job = start.start();
        try {
            Ending end = job.ending().get();
            Capture capture = job.capture();
            RunResult.Builder result = RunResult.builder(end.outcome())
                    .stdout(capture.stdout.toBytes())
                    .stderr(capture.stderr.toBytes())
                    .stdoutTruncated(end.stdout().truncated())
                    .stderrTruncated(end.stderr().truncated())
                    .stdoutDropped(end.stdout().dropped() + capture.stdout.dropped())
                    .stderrDropped(end.stderr().dropped() + capture.stderr.dropped());
            job.terms().belongings().takeChanges().ifPresent(result::changes);
            return result.build();
        } catch (ExecutionException e) {
            throw new SandboxException(
                    "lost track of the sandbox: "
                            + Objects.requireNonNullElse(e.getCause(), e).getMessage(),
                    e);
        } finally {
            job.discard();
        }
    }
}
