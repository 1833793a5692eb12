package cage.gateway.io.impl;

import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/**
 * The sockets of one scope that are ready, in their order. After a slice of time the loop's other scopes come first, so a
 * sandbox with thousands of busy connections delays them no longer than one with a single one.
 */
final class Rota {
    private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    private final Executor loop;
    private final Set<Watched> waiting = new LinkedHashSet<>();
    private long spent;

    Rota(Executor loop) {
        this.loop = loop;
    }

    /** A socket that has to wait stays ready, so the loop's next round comes here again. */
    void ready(Watched socket) {
        if (socket.servedAhead) {
            socket.servedAhead = false; // this news may be older than that turn
            return;
        }
        waiting.add(socket);
        while (spent < SLICE_NANOS && !waiting.isEmpty()) {
            Watched next = waiting.iterator().next();
            waiting.remove(next);
            next.servedAhead = !next.equals(socket);
            long start = System.nanoTime();
            next.takeTurn();
            spent += System.nanoTime() - start;
            if (spent >= SLICE_NANOS) {
                loop.execute(() -> spent = 0); // tasks run between rounds
            }
        }
    }
}
