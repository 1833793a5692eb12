package cage.core.ceiling.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.CeilingException;
import cage.api.Load;
import cage.api.NoCapacityException;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.ceiling.impl.Capacity.Seat;
import cage.core.spi.ProcessId;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class CapacityTest {
    private static final Path BASE = Path.of("/");

    private final Capacity capacity = new Capacity();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private volatile Caps caps;

    @AfterEach
    void endThreads() {
        threads.shutdownNow();
    }

    @Test
    void launchesGetTheirTurnsInOrderAndASmallOneDoesNotOvertake() throws Exception {
        under("total-memory=10M");
        Seat holder = take("memory=6M").get(0);
        Future<List<Seat>> large = queued("memory=9M");
        Future<List<Seat>> small = queued("memory=2M");
        assertThat(capacity.load()).isEqualTo(Load.of(1, 6 << 20, 2));

        holder.release();
        holder.release();

        Seat second = large.get().get(0);
        assertThat(capacity.load().memory()).isEqualTo(9 << 20);
        assertThat(small).isNotDone();
        second.release();
        assertThat(small.get()).hasSize(1);
    }

    @Test
    void theCapIsNeverPassedAndNoLaunchIsLost() throws Exception {
        under("max-sandboxes=3");
        AtomicInteger inside = new AtomicInteger();
        List<Future<Integer>> peaks = new ArrayList<>();
        for (int thread = 0; thread < 30; thread++) {
            String[] together = thread % 3 == 0 ? new String[] {"", ""} : new String[] {""};
            peaks.add(threads.submit(() -> {
                int peak = 0;
                for (int i = 0; i < 100; i++) {
                    List<Seat> seats = take(together);
                    peak = Math.max(peak, inside.addAndGet(seats.size()));
                    Thread.yield();
                    inside.addAndGet(-seats.size());
                    seats.forEach(Seat::release);
                }
                return peak;
            }));
        }
        for (Future<Integer> peak : peaks) {
            assertThat(peak.get()).isBetween(1, 3);
        }
        assertThat(capacity.load()).isEqualTo(Load.of(0, 0, 0));
    }

    @Test
    void aFullQueueAndADeadlineEachNameTheirLine() throws Exception {
        under("max-sandboxes=1 queue-size=1");
        take("");
        Future<List<Seat>> waiting = queued("");

        assertThatThrownBy(() -> take(""))
                .isInstanceOf(NoCapacityException.class)
                .hasMessageContainingAll("line 2, has queue-size", "line 1, has max-sandboxes");

        under("max-sandboxes=1 queue-timeout=1ms");
        assertThatThrownBy(waiting::get)
                .cause()
                .isInstanceOf(NoCapacityException.class)
                .hasMessageContainingAll("waited for 1ms", "line 2, has queue-timeout");
        assertThat(capacity.load()).isEqualTo(Load.of(1, 0, 0));
    }

    @Test
    void aRefusalNamesTheCapThatIsReached() throws Exception {
        under("max-sandboxes=2 total-memory=10M queue-size=0");
        take("memory=4M");

        assertThatThrownBy(() -> take("memory=1M", "memory=1M"))
                .hasMessageContainingAll("number 1", "has max-sandboxes");
        assertThatThrownBy(() -> take("memory=7M")).hasMessageContainingAll("add up to 4M", "has total-memory");
    }

    @Test
    void anInterruptLeavesTheQueueAndLetsTheNextGo() throws Exception {
        under("max-sandboxes=2");
        take("");
        CompletableFuture<Boolean> keptStatus = new CompletableFuture<>();
        Future<?> pair = threads.submit(() -> {
            assertThatThrownBy(() -> take("", "")).hasMessageContaining("interrupted");
            keptStatus.complete(Thread.currentThread().isInterrupted());
        });
        awaitQueued(1);
        Future<List<Seat>> next = queued("");

        pair.cancel(true);

        assertThat(keptStatus.get()).isTrue();
        assertThat(next.get()).hasSize(1);
    }

    @Test
    void aRaisedCapReachesThoseWhoWait() throws Exception {
        under("max-sandboxes=1");
        take("");
        Future<List<Seat>> waiting = queued("");

        under("max-sandboxes=2");

        assertThat(waiting.get()).hasSize(1);
    }

    @Test
    void aDetachedSandboxCountsUntilItsProcessHasExited() throws Exception {
        under("max-sandboxes=1");
        Process process = new ProcessBuilder("cat").start();
        take("").get(0).releaseAfter(ProcessId.of((int) process.pid()).orElseThrow());
        Future<List<Seat>> waiting = queued("");
        assertThat(capacity.load()).isEqualTo(Load.of(1, 0, 1));

        process.getOutputStream().close();

        assertThat(waiting.get()).hasSize(1);
    }

    @Test
    void whatCouldNeverFitIsRefusedAtOnce() throws Exception {
        under("max-sandboxes=2 total-memory=10M");

        for (String[] together : new String[][] {
            {""}, {"memory=11M"}, {"memory=6M", "memory=6M"}, {"memory=1M", "memory=1M", "memory=1M"}
        }) {
            assertThatThrownBy(() -> take(together)).isExactlyInstanceOf(CeilingException.class);
        }
        assertThat(take("memory=5M", "memory=5M")).hasSize(2);
    }

    private void under(String ceiling) throws CeilingException {
        caps = Written.bounds(BASE, ceiling).caps();
    }

    private List<Seat> take(String... together) throws SandboxException {
        List<SandboxPolicy> policies = Stream.of(together)
                .map(options -> Written.policy(BASE, options))
                .toList();
        return capacity.take(new Capacity.Applicant() {
            @Override
            public Capacity.Demand demand() {
                return new Capacity.Demand(policies, caps);
            }

            @Override
            public void queued() {}
        });
    }

    private Future<List<Seat>> queued(String policy) throws InterruptedException {
        int before = capacity.load().queued();
        Future<List<Seat>> seats = threads.submit(() -> take(policy));
        awaitQueued(before + 1);
        return seats;
    }

    private void awaitQueued(int count) throws InterruptedException {
        while (capacity.load().queued() < count) {
            Thread.sleep(1);
        }
    }
}
