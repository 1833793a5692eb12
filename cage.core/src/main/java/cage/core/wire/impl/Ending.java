package cage.core.wire.impl;

import cage.api.Outcome;
import cage.api.Usage;
import java.time.Duration;

/**
 * A report that a command has ended.
 *
 * @param outputPending whether the init still has output for a pipe that is full
 */
public record Ending(Outcome outcome, boolean stdoutTruncated, boolean stderrTruncated, boolean outputPending) {
    private static final int SIGNAL_MASK = 0x7f;

    /** Reads one. */
    public static Ending read(Fields fields) {
        Outcome.Builder outcome = Outcome.builder();
        int status = fields.takeInt();
        if ((status & SIGNAL_MASK) == 0) {
            outcome.exitCode(status >> Byte.SIZE & 0xff);
        } else {
            outcome.signal(status & SIGNAL_MASK);
        }
        outcome.killed(fields.takeBoolean());
        fields.takeChoice(Protocol.LIMITS).ifPresent(outcome::limit);
        outcome.outputLost(fields.takeBoolean());
        Usage.Builder usage = Usage.builder().wallTime(Duration.ofNanos(fields.takeLong()));
        Duration cpuTime = Duration.ofNanos(fields.takeLong());
        fields.takeChoice(Protocol.SOURCES).ifPresent(source -> usage.cpuTime(cpuTime, source));
        long peak = fields.takeLong();
        fields.takeChoice(Protocol.SOURCES).ifPresent(source -> usage.peakMemory(peak, source));
        boolean stdoutTruncated = fields.takeBoolean();
        boolean stderrTruncated = fields.takeBoolean();
        boolean outputPending = fields.takeBoolean();
        outcome.processLimitMet(fields.hasMore() && fields.takeBoolean());
        return new Ending(outcome.usage(usage.build()).build(), stdoutTruncated, stderrTruncated, outputPending);
    }

    /** Returns what is known when the supervisor died before it could report. */
    public static Ending killed(Duration wallTime) {
        Usage usage = Usage.builder().wallTime(wallTime).build();
        return new Ending(
                Outcome.builder()
                        .signal(Protocol.SIGKILL)
                        .killed(true)
                        .usage(usage)
                        .build(),
                false,
                false,
                false);
    }
}
