package cage.metrics.impl;

import cage.api.CeilingException;
import cage.api.Outcome;
import cage.api.SandboxEvent;
import cage.api.SandboxException;
import cage.api.SandboxListener;
import java.util.Optional;
import jdk.jfr.FlightRecorder;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;

/** Tells the flight recorder of events. Making their types would set it up, so they wait until somebody else has. */
@Component
public final class FlightListener implements SandboxListener {
    private boolean able = recorderIsVisible();
    private @Nullable FlightEvents events;

    @Override
    public void started(SandboxEvent event) {
        events().ifPresent(types -> types.start.commit(event, event));
    }

    @Override
    public void failed(SandboxEvent event, SandboxException failure) {
        if (failure instanceof CeilingException refusal) {
            events().ifPresent(types -> types.refusal.commit(event, refusal));
        } else {
            events().ifPresent(types -> types.failure.commit(event, failure));
        }
    }

    @Override
    public void ended(SandboxEvent event, Outcome outcome) {
        events().ifPresent(types -> types.end.commit(event, outcome));
    }

    @Override
    public void detached(SandboxEvent event) {
        events().ifPresent(types -> types.detachment.commit(event, event));
    }

    @Override
    public void execStarted(SandboxEvent event) {
        events().ifPresent(types -> types.execStart.commit(event, event));
    }

    @Override
    public void execFailed(SandboxEvent event, SandboxException failure) {
        failed(event, failure);
    }

    @Override
    public void execEnded(SandboxEvent event, Outcome outcome) {
        events().ifPresent(types -> types.execEnd.commit(event, outcome));
    }

    /** A backend may still deliver events that were waiting. */
    @Deactivate
    synchronized void deactivate() {
        able = false;
        if (events != null) {
            events.unregister();
            events = null;
        }
    }

    private synchronized Optional<FlightEvents> events() {
        if (events == null && able && FlightRecorder.isInitialized()) {
            events = new FlightEvents();
        }
        return Optional.ofNullable(events);
    }

    private static boolean recorderIsVisible() {
        try {
            Class.forName("jdk.jfr.FlightRecorder", false, FlightListener.class.getClassLoader());
            return true;
        } catch (ClassNotFoundException e) {
            return false;
        }
    }
}
