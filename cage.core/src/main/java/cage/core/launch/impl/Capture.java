package cage.core.launch.impl;

import cage.api.RunResult;
import cage.api.SandboxException;
import cage.core.wire.impl.Ending;
import cage.core.wire.impl.Fields;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;

/** The output that the init sends over the channel for {@code run}. The init keeps it within the capture limit. */
final class Capture {
    private final ByteArrayOutputStream stdout = new ByteArrayOutputStream();
    private final ByteArrayOutputStream stderr = new ByteArrayOutputStream();

    /** Takes a frame of output. */
    void add(Fields fields) {
        ByteArrayOutputStream stream =
                fields.takeChoice(List.of(stdout, stderr)).orElseThrow(IllegalArgumentException::new);
        ByteBuffer chunk = fields.takeBytes();
        byte[] bytes = new byte[chunk.remaining()];
        chunk.get(bytes);
        stream.writeBytes(bytes);
    }

    /** Waits for a job, and leaves nothing of it but its copy-on-write changes, which go with the result. */
    static RunResult resultOf(Job job) throws SandboxException, InterruptedException {
        try {
            Ending end = job.ending().get();
            RunResult.Builder result = RunResult.builder(end.outcome())
                    .stdout(job.capture().stdout.toByteArray())
                    .stderr(job.capture().stderr.toByteArray())
                    .stdoutTruncated(end.stdoutTruncated())
                    .stderrTruncated(end.stderrTruncated());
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
