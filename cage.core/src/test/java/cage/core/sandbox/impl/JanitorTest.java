package cage.core.sandbox.impl;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class JanitorTest {
    @Test
    void cleansUpAfterAnAttemptToRestHasFailed() throws Exception {
        CountDownLatch failed = new CountDownLatch(1);
        CountDownLatch cleaned = new CountDownLatch(1);
        try (Janitor janitor = new Janitor("test", () -> {
            failed.countDown();
            throw new IllegalStateException("Unable to open /proc");
        })) {
            janitor.start();
            assertThat(failed.await(60, SECONDS)).isTrue();

            janitor.watch(new Object(), cleaned::countDown, () -> true);

            for (int round = 0; round < 100 && !cleaned.await(100, MILLISECONDS); round++) {
                System.gc();
            }
            assertThat(cleaned.getCount()).isZero();
        }
    }
}
