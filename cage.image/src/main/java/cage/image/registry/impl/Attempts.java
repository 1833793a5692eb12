package cage.image.registry.impl;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Paces the attempts at one manifest or blob. */
final class Attempts {
    static final int MOST = 5;

    private final ClientTimeouts timeouts;
    private final Waits waits;
    private int failed;

    Attempts(ClientTimeouts timeouts, Waits waits) {
        this.timeouts = timeouts;
        this.waits = waits;
    }

    /** Forgets the failures so far. */
    void progressed() {
        failed = 0;
    }

    /** Returns when it is time for the next attempt, or throws if there is none. */
    void pauseAfter(TransientFailure failure) throws IOException {
        Duration asked = failure.pause();
        if (asked.compareTo(timeouts.longestPause()) > 0) {
            throw new IOException(
                    failure.getMessage() + "; try again in " + ClientTimeouts.words(asked) + ", as it asks", failure);
        }
        if (++failed == MOST) {
            throw new IOException(failure.getMessage() + "; gave up after " + MOST + " attempts, try later", failure);
        }
        // Chance keeps the layers of one pull from coming back in step.
        long own = timeouts.firstPause().toNanos() << (failed - 1);
        waits.pause(Math.max(asked.toNanos(), own) + ThreadLocalRandom.current().nextLong(own / 4 + 1));
    }
}
