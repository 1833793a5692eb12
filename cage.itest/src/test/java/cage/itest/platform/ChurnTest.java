package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Outcome;
import cage.api.RunResult;
import cage.api.SandboxLauncher;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.api.SandboxUnavailableException;
import cage.itest.harness.Run;
import cage.itest.harness.TimeLimit;
import cage.itest.model.HostProcess;
import cage.itest.osgi.FrameworkBase;
import cage.itest.osgi.Holdings;
import java.io.InputStream;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.Test;
import org.osgi.util.tracker.ServiceTracker;

/** Backends that come and go under load. */
public class ChurnTest extends FrameworkBase {
    private static final int THREADS = 4;
    private static final int REFRESHES = Integer.getInteger("cage.itest.refreshes", 50);

    private interface Disturbance {
        void of(String backend) throws Exception;
    }

    private final String prefix = uniqueName();
    private final Semaphore successes = new Semaphore(0);
    private volatile boolean launching = true;

    @Test
    public void launchesSurviveSwaps() throws Exception {
        List<String> refusals = launchDuring(5, backend -> {
            prefer(otherThan(backend));
            eventually(() -> assertThat(bestBackend()).isEqualTo(otherThan(backend)));
        });

        assertThat(refusals).isEmpty();
    }

    @Test
    @TimeLimit(seconds = 120)
    public void launchesSucceedOrSayWhyNotAcrossStops() throws Exception {
        launchDuring(8, backend -> {
            backendBundle(backend).stop();
            awaitSuccesses();
            backendBundle(backend).start();
            prefer(otherThan(backend));
        });
    }

    @Test
    @TimeLimit(seconds = 180)
    public void launchesSucceedOrSayWhyNotAcrossUpdatesAndRefreshes() throws Exception {
        launchDuring(1, backend -> {
            try (InputStream jar = Files.newInputStream(Run.jar("cage.backend." + backend))) {
                backendBundle(backend).update(jar);
            }
            awaitSuccesses();
            refresh(backendBundle(backend));
            awaitSuccesses();
            refresh(bundle("cage.core"));
            prefer(otherThan(backend));
        });
    }

    @Test
    @TimeLimit(seconds = 400)
    public void manyRefreshesLeakNoThreadDescriptorOrHelper() throws Exception {
        refreshAndLaunch();
        Holdings first = Holdings.now();
        assertThat(first.children()).containsOnlyOnce("cage-helper");

        for (int i = 0; i < REFRESHES; i++) {
            refreshAndLaunch();
        }

        eventually(first::assertNothingWasAdded);
    }

    private void refreshAndLaunch() throws Exception {
        refresh(bundle("cage.core"));
        for (String backend : BACKENDS) {
            assertThat(echo(launcher(backend), "fresh")).isEqualTo("fresh");
        }
    }

    /** Disturbs each backend in turn while threads launch on the best one, and returns what did not succeed. */
    private List<String> launchDuring(int rounds, Disturbance disturbance) throws Exception {
        ServiceTracker<SandboxLauncher, SandboxLauncher> best =
                new ServiceTracker<>(context, SandboxLauncher.class, null);
        best.open();
        closing(best::close);
        ExecutorService threads = Executors.newFixedThreadPool(THREADS);
        closing(threads::shutdownNow);
        List<Future<List<String>>> loops = new ArrayList<>();
        for (int i = 0; i < THREADS; i++) {
            String name = prefix + "-" + i;
            loops.add(threads.submit(() -> launchInALoop(best, name)));
        }
        List<String> refusals = new ArrayList<>();
        try {
            for (int i = 0; i < rounds * BACKENDS.size(); i++) {
                awaitSuccesses();
                disturbance.of(BACKENDS.get(i % BACKENDS.size()));
            }
            awaitSuccesses();
        } finally {
            launching = false;
            for (Future<List<String>> loop : loops) {
                refusals.addAll(loop.get());
            }
        }
        assertThat(HostProcess.holdsName(prefix)).isFalse();
        return refusals;
    }

    private void awaitSuccesses() throws InterruptedException {
        successes.drainPermits();
        assertThat(successes.tryAcquire(
                        THREADS, Run.scaled(Duration.ofSeconds(30)).toSeconds(), TimeUnit.SECONDS))
                .as("launches succeed")
                .isTrue();
    }

    /** One name serves every launch of a thread, so a sandbox that was left behind fails the next. */
    private List<String> launchInALoop(ServiceTracker<?, SandboxLauncher> best, String name) throws Exception {
        List<String> refusals = new ArrayList<>();
        for (int i = 0; launching; i++) {
            SandboxLauncher launcher = best.waitForService(100);
            if (launcher == null) {
                continue;
            }
            try {
                Outcome outcome = launch(launcher, name, i);
                if (outcome.killed()) {
                    refusals.add(outcome.toString());
                } else {
                    assertThat(outcome.exitCode()).hasValue(7);
                    successes.release();
                }
            } catch (SandboxUnavailableException e) {
                assertThat(e).hasMessageContaining("has stopped");
                refusals.add(e.getMessage());
            }
            // The framework's work, which loads JNR anew, needs a share of the processors.
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        }
        return refusals;
    }

    private static Outcome launch(SandboxLauncher launcher, String name, int turn) throws Exception {
        Command command = Command.of("sh", "-c", "echo " + turn + "; exit 7");
        if (turn % 3 == 0) {
            RunResult result = launcher.run(name, UNTIED, command);
            assertThat(result.outcome().killed() || result.stdoutText().equals(turn + "\n"))
                    .isTrue();
            return result.outcome();
        }
        try (SandboxPool pool = turn % 3 == 1 ? launcher.prepare(TIED, 1) : null;
                SandboxProcess process =
                        pool == null ? launcher.start(name, TIED, command) : pool.start(name, command)) {
            return process.await();
        }
    }
}
