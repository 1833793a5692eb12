package cage.core.cow.store.impl;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.locks.LockSupport;

/** Files are stamped by a clock that lags by up to a tick. */
public final class FileClock {
    static final Duration LONGEST_TICK = Duration.ofMillis(20);

    private FileClock() {}

    /** Waits until it has passed a moment. It reads the clock from a private folder. */
    public static void await(Instant moment, Path folder) throws IOException {
        long deadline = System.nanoTime() + LONGEST_TICK.toNanos();
        for (int tries = 0; !Stat.of(folder).changed().isAfter(moment) && System.nanoTime() - deadline < 0; tries++) {
            if (tries > 1) {
                LockSupport.parkNanos(250_000);
            }
            Stat.chmod(folder, Stat.OWNER_ALL);
        }
    }
}
