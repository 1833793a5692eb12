package cage.metrics.impl;

import cage.api.CeilingException;
import cage.api.Outcome;
import cage.api.SandboxEvent;
import cage.api.SandboxException;
import cage.api.SandboxListener;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import org.osgi.service.component.annotations.Component;

/** Counts and times events in the registries that are bound. */
@Component
public final class MeterListener implements SandboxListener {
    @Override
    public void started(SandboxEvent event) {
        String route = event.route().name();
        timeQueue(event);
        time(Meters.LAUNCH_TIME.at(route), event.launchTime());
        count(Meters.LAUNCHES.at(route));
    }

    @Override
    public void failed(SandboxEvent event, SandboxException failure) {
        timeQueue(event);
        countFailure(Meters.FAILURES, failure);
    }

    @Override
    public void ended(SandboxEvent event, Outcome outcome) {
        count(Meters.OUTCOMES.at(TagValues.outcome(outcome)));
    }

    @Override
    public void detached(SandboxEvent event) {
        count(Meters.DETACHMENTS);
    }

    @Override
    public void execStarted(SandboxEvent event) {
        time(Meters.EXEC_LAUNCH_TIME, event.launchTime());
        count(Meters.EXECS);
    }

    @Override
    public void execFailed(SandboxEvent event, SandboxException failure) {
        countFailure(Meters.EXEC_FAILURES, failure);
    }

    @Override
    public void execEnded(SandboxEvent event, Outcome outcome) {
        count(Meters.EXEC_OUTCOMES.at(TagValues.outcome(outcome)));
    }

    private static void timeQueue(SandboxEvent event) {
        if (!event.queueTime().isZero()) {
            time(Meters.QUEUE_WAIT, event.queueTime());
        }
    }

    private static void countFailure(Dimension<Counter> failures, SandboxException failure) {
        count(
                failure instanceof CeilingException refusal
                        ? Meters.REFUSALS.at(TagValues.key(refusal))
                        : failures.at(TagValues.cause(failure)));
    }

    private static void count(TimeSeries<Counter> series) {
        Registries.record(series, Counter::increment);
    }

    private static void time(TimeSeries<Timer> series, Duration time) {
        Registries.record(series, timer -> timer.record(time));
    }
}
