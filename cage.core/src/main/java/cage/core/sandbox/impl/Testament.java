package cage.core.sandbox.impl;

import cage.api.Outcome;
import cage.core.history.impl.Records;
import cage.core.history.impl.Trace;
import cage.core.names.impl.Lookup;
import cage.core.spi.Driver;
import cage.core.spi.ProcessId;
import cage.core.spi.Threads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * What one sandbox leaves to the history. An init begins a record by itself when its caller goes. But a caller that lets
 * go on purpose asks first, since the init may have sent the outcome already, or be killed before it notices.
 */
final class Testament {
    private static final Duration TIME_TO_ANSWER = Duration.ofSeconds(1);

    private final Driver driver;
    private final AtomicBoolean secured = new AtomicBoolean();

    /** Whichever comes first: the outcome, or empty for the init's word that it keeps the record. */
    private final CompletableFuture<Optional<Outcome>> answer = new CompletableFuture<>();

    private volatile String name = "";
    private volatile ByteBuffer description = ByteBuffer.allocate(0);
    private volatile @Nullable Trace trace;

    Testament(Driver driver) {
        this.driver = driver;
    }

    /** Says what is about to start. */
    void expect(String sandbox, byte[] described, boolean tied) {
        name = sandbox;
        description = ByteBuffer.wrap(described);
        if (!tied) {
            Records.trimOnce();
        }
    }

    void began(int features, Instant time) {
        trace = Trace.begin(name, features, time, description);
    }

    void initRecords() {
        answer.complete(Optional.empty());
    }

    void reported(Outcome outcome) {
        answer.complete(Optional.of(outcome));
    }

    void ended(Outcome outcome) {
        trace().ended(outcome);
    }

    void lost() {
        trace().lost();
    }

    /** Returns once there is a record, by the init or else by this JVM. */
    void secure(ProcessId init, Runnable ask) {
        if (secured.getAndSet(true)) {
            return;
        }
        ask.run();
        boolean answered = Threads.await(answer, isStopped(init) ? Duration.ZERO : TIME_TO_ANSWER);
        Optional<Outcome> outcome = answered ? answer.join() : Optional.empty();
        if (!answered || outcome.isPresent()) {
            trace().record(outcome, new Lookup(driver));
        }
        Records.trim();
    }

    private static boolean isStopped(ProcessId init) {
        try {
            return ProcessId.isStopped(init.pid());
        } catch (IOException e) {
            return false;
        }
    }

    private Trace trace() {
        return Objects.requireNonNull(trace);
    }
}
