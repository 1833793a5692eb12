package cage.core.sandbox.impl;

import cage.core.spi.Driver;
import cage.core.spi.ProcessId;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * The inits of the sandboxes that ended last. An init reports first, and exits once the kernel has freed its files. If
 * its driver closes in between, nobody may be left to collect it.
 */
final class Departures {
    private static final int REMEMBERED = 256;
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(2);

    private final Deque<ProcessId> inits = new ArrayDeque<>();

    synchronized void add(ProcessId init) {
        if (inits.size() == REMEMBERED) {
            inits.remove();
        }
        inits.add(init);
    }

    /** Gives them a moment to exit. */
    void await(Driver driver) throws IOException {
        long deadline = System.nanoTime() + LONGEST_WAIT.toNanos();
        for (ProcessId init : takeAll()) {
            if (init.isCurrent()) {
                driver.awaitExit(init, Duration.ofNanos(Math.max(0, deadline - System.nanoTime())));
            }
        }
    }

    private synchronized List<ProcessId> takeAll() {
        List<ProcessId> all = List.copyOf(inits);
        inits.clear();
        return all;
    }
}
