package cage.metrics.impl;

import static cage.metrics.impl.TimeSeries.counter;
import static cage.metrics.impl.TimeSeries.timer;

import cage.api.Cage;
import cage.api.Load;
import cage.api.SandboxEvent.Route;
import cage.api.SandboxLauncher;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Every series that there is. docs/metrics.md lists them. */
final class Meters {
    private static final List<String> ROUTES =
            List.of(Route.FRESH.name(), Route.POOL_HIT.name(), Route.POOL_MISS.name());
    private static final long[] START_MILLIS = {1, 2, 5, 10, 25, 50, 100, 250, 1000, 10_000};
    private static final long[] QUEUE_MILLIS = {10, 100, 500, 1000, 5000, 15_000, 60_000, 300_000};

    static final Dimension<Counter> LAUNCHES =
            new Dimension<>(counter("cage.launches", "Sandboxes that started"), "route", ROUTES);
    static final Dimension<Timer> LAUNCH_TIME = new Dimension<>(
            timer("cage.launch.time", "From the call to the start, less the wait in the queue", START_MILLIS),
            "route",
            ROUTES);
    static final Dimension<Counter> OUTCOMES =
            new Dimension<>(counter("cage.outcomes", "Sandboxes that ended"), "outcome", TagValues.outcomes());
    static final TimeSeries<Counter> DETACHMENTS =
            counter("cage.detachments", "Sandboxes that this JVM stopped following before their end");
    static final Dimension<Counter> FAILURES = new Dimension<>(
            counter("cage.failures", "Launches that failed, other than by a refusal"), "cause", TagValues.causes());
    static final Dimension<Counter> REFUSALS = new Dimension<>(
            counter("cage.refusals", "Launches and further commands that a ceiling refused"), "key", TagValues.keys());
    static final TimeSeries<Timer> QUEUE_WAIT =
            timer("cage.queue.wait", "The waits of launches that queued, however they ended", QUEUE_MILLIS);

    static final TimeSeries<Counter> EXECS = counter("cage.execs", "Further commands that started");
    static final TimeSeries<Timer> EXEC_LAUNCH_TIME =
            timer("cage.exec.launch.time", "From the call to a further command's start", START_MILLIS);
    static final Dimension<Counter> EXEC_OUTCOMES = new Dimension<>(
            counter("cage.exec.outcomes", "Further commands that ended"), "outcome", TagValues.outcomes());
    static final Dimension<Counter> EXEC_FAILURES = new Dimension<>(
            counter("cage.exec.failures", "Further commands that did not start, other than by a refusal"),
            "cause",
            TagValues.causes());

    private static volatile Supplier<List<SandboxLauncher>> launchers = Cage::launchers;

    private Meters() {}

    /** Says where the gauges find a launcher in OSGi. Any will do, since the load is the JVM's. */
    static void askForLoad(Supplier<List<SandboxLauncher>> source) {
        launchers = source;
    }

    static List<Meter> registerAll(MeterRegistry registry) {
        List<Meter> meters = new ArrayList<>();
        Stream.of(LAUNCHES, LAUNCH_TIME, OUTCOMES, FAILURES, REFUSALS, EXEC_OUTCOMES, EXEC_FAILURES)
                .flatMap(Dimension::all)
                .forEach(series -> meters.add(series.in(registry)));
        Stream.of(DETACHMENTS, QUEUE_WAIT, EXECS, EXEC_LAUNCH_TIME).forEach(series -> meters.add(series.in(registry)));
        Stream.of(
                        gauge("cage.queue.length", "Launches that wait for their turn", Load::queued),
                        gauge("cage.sandboxes.live", "Sandboxes that are starting or live", Load::sandboxes),
                        gauge("cage.sandboxes.memory", "The sum of the live sandboxes' memory limits", Load::memory)
                                .baseUnit("bytes"))
                .forEach(gauge -> meters.add(gauge.register(registry)));
        return meters;
    }

    private static Gauge.Builder<?> gauge(String name, String description, ToDoubleFunction<Load> figure) {
        Supplier<Number> reading = () -> launchers.get().stream()
                .map(SandboxLauncher::load)
                .mapToDouble(figure)
                .findFirst()
                .orElse(Double.NaN);
        return Gauge.builder(name, reading).description(description);
    }
}
