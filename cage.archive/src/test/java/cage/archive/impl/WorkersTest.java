package cage.archive.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.archive.cache.Workers;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class WorkersTest {
    @Test
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void closingEndsAThreadThatSwallowsAnInterruptAndKeepsTheCallers() {
        Thread thread;
        try (Workers workers = new Workers("cage-test")) {
            thread = workers.newThread(() -> {
                awaitInterrupt();
                awaitInterrupt();
            });
            thread.start();
            Thread.currentThread().interrupt();
        }

        assertThat(Thread.interrupted()).isTrue();
        assertThat(thread.isDaemon()).isTrue();
        assertThat(thread.isAlive()).isFalse();
    }

    private static void awaitInterrupt() {
        while (!Thread.interrupted()) {
            LockSupport.park();
        }
    }
}
