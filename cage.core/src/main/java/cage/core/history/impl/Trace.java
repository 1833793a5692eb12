package cage.core.history.impl;

import cage.api.Outcome;
import cage.core.names.impl.Lookup;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What this JVM knows of a sandbox that it has started. The latest ones are remembered, for all backends together, so
 * that the end of an attached sandbox can be learnt here without a file.
 */
public final class Trace {
    private static final Logger LOG = LoggerFactory.getLogger(Trace.class);
    private static final int REMEMBERED = 256;

    private static final Map<String, Trace> FOLLOWED = new ConcurrentHashMap<>();

    /** The oldest first. One that was let go has no outcome, and only hides earlier ends of its name. */
    private static final Deque<Life> PAST = new ArrayDeque<>();

    private final Life life;

    /** Empty if it was let go. */
    private final CompletableFuture<Optional<Outcome>> end = new CompletableFuture<>();

    private Trace(Life life) {
        this.life = life;
    }

    /** Notes a start. It is to be followed by {@link #ended} or {@link #lost}. */
    public static Trace begin(String name, int features, Instant started, ByteBuffer description) {
        Trace trace = new Trace(new Life(name, features, started, "", description, Optional.empty(), Optional.empty()));
        FOLLOWED.put(name, trace);
        return trace;
    }

    /** Notes the end that the handle gets. */
    public void ended(Outcome outcome) {
        finish(endedWith(outcome));
    }

    /** Notes that this JVM will not see the end. */
    public void lost() {
        finish(life);
    }

    /**
     * Writes the record in the init's place.
     *
     * @param outcome empty if the sandbox runs, and its init has not answered
     */
    public void record(Optional<Outcome> outcome, Lookup lookup) {
        try {
            boolean latest = outcome.isEmpty() || !(isSucceeded() || lookup.isHeld(life.name()));
            Records.open().add(outcome.map(this::endedWith).orElse(life), latest);
        } catch (IOException e) {
            LOG.warn("Cannot record how the sandbox {} ends: {}", life.name(), e.toString());
        }
    }

    private Life endedWith(Outcome outcome) {
        return life.endedAt(Optional.of(life.started().plus(outcome.usage().wallTime())), outcome);
    }

    private boolean isSucceeded() {
        return past().stream()
                .anyMatch(other ->
                        other.name().equals(life.name()) && other.started().isAfter(life.started()));
    }

    private void finish(Life known) {
        synchronized (PAST) {
            if (PAST.size() == REMEMBERED) {
                PAST.remove();
            }
            PAST.add(known);
        }
        FOLLOWED.remove(life.name(), this);
        end.complete(known.outcome());
    }

    /** Returns the end to come of the sandbox with that name, if this JVM follows one. It is empty if it is let go. */
    static Optional<CompletableFuture<Optional<Outcome>>> endOf(String name) {
        return Optional.ofNullable(FOLLOWED.get(name)).map(trace -> trace.end);
    }

    static List<Life> past() {
        synchronized (PAST) {
            return List.copyOf(PAST);
        }
    }
}
