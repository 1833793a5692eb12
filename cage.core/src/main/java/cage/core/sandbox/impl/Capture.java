package cage.core.sandbox.impl;

import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.core.wire.impl.Ending;
import cage.core.wire.impl.Fields;
import java.io.InterruptedIOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The output that the init sends over the channel for {@code run}. The init stops at the capture limit, unless the
 * caller wants the tail. That is kept here, where it outlasts a kill of the init.
 */
public final class Capture {
    /** Starts a command whose output is captured. */
    public interface Start {
        Execution start() throws SandboxException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(Capture.class);

    private final Tail stdout;
    private final Tail stderr;

    /** Whether the user has asked for output to be cut. */
    private final boolean mayCut;

    private Capture(int limit, boolean mayCut) {
        stdout = new Tail(limit);
        stderr = new Tail(limit);
        this.mayCut = mayCut;
    }

    static Capture of(Command command) {
        // For a tail the init is to cut nothing, but one of the first release stops at 4 GiB.
        return new Capture(command.captureLimit(), command.hasCaptureLimit() && !command.capturesTail());
    }

    /** Makes a run fail whose output was cut without the user's leave. */
    Ending withLoss(Ending end, int pid) {
        if (mayCut || !(end.stdout().truncated() || end.stderr().truncated())) {
            return end;
        }
        LOG.warn(
                "The output of process {} was cut at the default capture limit of 16 MiB, so its run has failed; set"
                        + " Command.Builder.captureLimit, or redirect the output to a file",
                pid);
        return end.with(end.outcome().toBuilder().outputLost(true).build());
    }

    /** Takes a frame of output. */
    void add(Fields fields) {
        Tail stream = fields.takeChoice(List.of(stdout, stderr)).orElseThrow(IllegalArgumentException::new);
        stream.add(fields.takeBytes());
    }

    /**
     * Starts a command, unless the thread is interrupted, and waits for it. Leaves nothing of it but its copy-on-write
     * changes, which go with the result.
     */
    public static RunResult run(Start start) throws SandboxException, InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        Execution execution;
        try {
            execution = start.start();
        } catch (SandboxException e) {
            // The pull of an image ends at an interrupt.
            if (e.getCause() instanceof InterruptedIOException && Thread.interrupted()) {
                throw new InterruptedException(e.getMessage());
            }
            throw e;
        }
        try {
            Ending end = execution.ending().get();
            Capture capture = execution.capture();
            RunResult.Builder result = RunResult.builder(end.outcome())
                    .stdout(capture.stdout.toBytes())
                    .stderr(capture.stderr.toBytes())
                    .stdoutTruncated(end.stdout().truncated())
                    .stderrTruncated(end.stderr().truncated())
                    .stdoutDropped(end.stdout().dropped() + capture.stdout.dropped())
                    .stderrDropped(end.stderr().dropped() + capture.stderr.dropped());
            execution.belongings().takeChanges().ifPresent(result::changes);
            return result.build();
        } catch (ExecutionException e) {
            throw new SandboxException(
                    "lost track of the sandbox: "
                            + Objects.requireNonNullElse(e.getCause(), e).getMessage(),
                    e);
        } finally {
            execution.discard();
        }
    }
}
