package cage.metrics.impl;

import cage.api.CeilingException;
import cage.api.Outcome;
import cage.api.SandboxEvent;
import cage.api.SandboxException;
import cage.api.Text;
import cage.metrics.impl.FlightEventType.Field;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import jdk.jfr.AnnotationElement;
import jdk.jfr.DataAmount;
import jdk.jfr.Timespan;
import org.jspecify.annotations.Nullable;

/** The flight recorder's events. Recordings get passed around, so none has a variable, or an argument after the program. */
final class FlightEvents {
    /** What the JDK's tools show as N/A. */
    private static final long UNKNOWN = Long.MIN_VALUE;

    private static final List<Field<Object>> SUBJECT = List.of(
            text("name", "Sandbox", (event, any) -> event.name()),
            text("labels", "Labels", (event, any) -> Text.labels(event.labels())),
            text("backend", "Backend", (event, any) -> event.backend()),
            text("route", "Route", (event, any) -> event.route().name()),
            text("program", "Program", (event, any) -> program(event)));
    private static final List<Field<Object>> ATTEMPT = List.of(
            time("queueTime", "Queue Time", (event, any) -> Optional.of(event.queueTime())),
            time("launchTime", "Launch Time", (event, any) -> Optional.of(event.launchTime())));
    private static final List<Field<Outcome>> ENDING = List.of(
            text("outcome", "Outcome", (event, end) -> TagValues.outcome(end)),
            Field.of(int.class, "exitValue", "Exit Value", (event, end) -> end.exitValue()),
            time(
                    "wallTime",
                    "Wall Time",
                    (event, end) -> Optional.of(end.usage().wallTime())),
            time("cpuTime", "CPU Time", (event, end) -> end.usage().cpuTime()),
            Field.of(
                    long.class,
                    "peakMemory",
                    "Peak Memory",
                    (event, end) -> end.usage().peakMemory().orElse(UNKNOWN),
                    new AnnotationElement(DataAmount.class, DataAmount.BYTES)));
    private static final List<Field<SandboxException>> MESSAGE =
            List.of(text("message", "Message", (event, failure) -> failure.getMessage()));
    private static final List<Field<CeilingException>> KEY =
            List.of(text("key", "Key", (event, refusal) -> TagValues.key(refusal)));
    private static final List<Field<SandboxException>> CAUSE =
            List.of(text("cause", "Cause", (event, failure) -> TagValues.cause(failure)));

    final FlightEventType<SandboxEvent> start = new FlightEventType<>("cage.Start", "Start", SUBJECT, ATTEMPT);
    final FlightEventType<Outcome> end = new FlightEventType<>("cage.End", "End", SUBJECT, ENDING);
    final FlightEventType<SandboxEvent> detachment = new FlightEventType<>("cage.Detachment", "Detachment", SUBJECT);
    final FlightEventType<SandboxEvent> execStart =
            new FlightEventType<>("cage.ExecStart", "Further Command Start", SUBJECT, ATTEMPT);
    final FlightEventType<Outcome> execEnd =
            new FlightEventType<>("cage.ExecEnd", "Further Command End", SUBJECT, ENDING);
    final FlightEventType<CeilingException> refusal =
            new FlightEventType<>("cage.Refusal", "Refusal", SUBJECT, KEY, MESSAGE, ATTEMPT);
    final FlightEventType<SandboxException> failure =
            new FlightEventType<>("cage.Failure", "Failure", SUBJECT, CAUSE, MESSAGE, ATTEMPT);

    void unregister() {
        Stream.of(start, end, detachment, execStart, execEnd, refusal, failure).forEach(FlightEventType::unregister);
    }

    private static <T> Field<T> text(String name, String label, BiFunction<SandboxEvent, T, @Nullable Object> value) {
        return Field.of(String.class, name, label, value);
    }

    private static <T> Field<T> time(String name, String label, BiFunction<SandboxEvent, T, Optional<Duration>> value) {
        return Field.of(
                long.class,
                name,
                label,
                (event, detail) ->
                        value.apply(event, detail).map(Duration::toNanos).orElse(UNKNOWN),
                new AnnotationElement(Timespan.class, Timespan.NANOSECONDS));
    }

    private static @Nullable String program(SandboxEvent event) {
        return event.command()
                .flatMap(command -> command.arguments().stream().findFirst())
                .map(Text::printable)
                .orElse(null);
    }
}
