package cage.core.wire.impl;

import cage.api.Outcome;
import cage.api.Usage;
import cage.core.spi.FrameWriter;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * A report that a command has ended.
 *
 * @param outputPending whether the init still has output for a pipe that is full
 */
public record Ending(Outcome outcome, Cut stdout, Cut stderr, boolean outputPending) {
    /** What the init left out of a captured output. One of the first release says only that it did. */
    public record Cut(boolean truncated, long dropped) {}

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
        Cut stdout = new Cut(stdoutTruncated, fields.hasMore() ? fields.takeLong() : 0);
        Cut stderr = new Cut(stderrTruncated, fields.hasMore() ? fields.takeLong() : 0);
        return new Ending(outcome.usage(usage.build()).build(), stdout, stderr, outputPending);
    }

    /** Writes an outcome as an init reports it. */
    public static void write(FrameWriter out, Outcome outcome) {
        Usage usage = outcome.usage();
        out.putInt(outcome.signal().orElse(outcome.exitCode().orElse(0) << Byte.SIZE));
        out.putInt(outcome.killed() ? 1 : 0).putInt(choice(Protocol.LIMITS, outcome.limit()));
        out.putInt(outcome.outputLost() ? 1 : 0).putLong(usage.wallTime().toNanos());
        out.putLong(usage.cpuTime().orElse(Duration.ZERO).toNanos());
        out.putInt(choice(Protocol.SOURCES, usage.cpuTimeSource()));
        out.putLong(usage.peakMemory().orElse(0)).putInt(choice(Protocol.SOURCES, usage.peakMemorySource()));
        out.putInt(0).putInt(0).putInt(0).putInt(outcome.processLimitMet() ? 1 : 0);
    }

    private static <T> int choice(List<T> choices, Optional<T> chosen) {
        return chosen.map(choices::indexOf).orElse(-1) + 1;
    }

    /** Returns this with another outcome. */
    public Ending with(Outcome other) {
        return new Ending(other, stdout, stderr, outputPending);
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
                new Cut(false, 0),
                new Cut(false, 0),
                false);
    }
}
