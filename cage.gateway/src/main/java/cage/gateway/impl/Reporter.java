package cage.gateway.impl;

import cage.api.Connection;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells the listener and the log of one sandbox's connections. A flood of refusals is thinned out, and counted. */
final class Reporter {
    private static final int BURST = 1000;
    private static final long NANOS_A_REFUSAL = TimeUnit.MILLISECONDS.toNanos(100);

    private final Consumer<Connection> listener;
    private final @Nullable NetworkLog log;

    /** The time by which the refusals so far are paid for. */
    private long paidUntil = System.nanoTime();

    private long omitted;
    private @Nullable Connection lastOmitted;

    Reporter(Consumer<Connection> listener, @Nullable NetworkLog log) {
        this.listener = listener;
        this.log = log;
    }

    void add(Connection connection) {
        Connection.Verdict verdict = connection.verdict();
        if (verdict.equals(Connection.Verdict.DENIED) || verdict.equals(Connection.Verdict.FAILED)) {
            long now = System.nanoTime();
            long debt = Math.max(paidUntil - now, 0);
            // One that has sent something may have done what the log is there to show.
            if (debt >= BURST * NANOS_A_REFUSAL && connection.sent() == 0) {
                omitted++;
                lastOmitted = connection;
                return;
            }
            paidUntil = now + Math.min(debt + NANOS_A_REFUSAL, BURST * NANOS_A_REFUSAL + NANOS_A_REFUSAL);
        }
        tell(connection);
    }

    /** Returns why no connection may begin: one that the log would not show must not be made. */
    Optional<String> obstacle() {
        return log == null ? Optional.empty() : log.obstacle();
    }

    /** Completes once the log is written and closed. */
    CompletableFuture<?> close() {
        if (lastOmitted != null) {
            omitted--;
            tell(lastOmitted);
        }
        return log == null ? CompletableFuture.completedFuture(null) : log.close();
    }

    private void tell(Connection connection) {
        Connection told = omitted == 0
                ? connection
                : connection.toBuilder().omitted(omitted).build();
        omitted = 0;
        lastOmitted = null;
        if (log != null) {
            log.add(told);
        }
        listener.accept(told);
    }
}
