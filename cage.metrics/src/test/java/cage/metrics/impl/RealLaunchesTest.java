package cage.metrics.impl;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Cage;
import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.api.Command;
import cage.api.CommandNotFoundException;
import cage.api.Network;
import cage.api.NoCapacityException;
import cage.api.RunResult;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.metrics.SandboxMetrics;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.assertj.core.api.SoftAssertionsProvider.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A backend finds the listeners by itself, and Prometheus and the flight recorder show what it did. */
@Timeout(120)
class RealLaunchesTest {
    private static final SandboxPolicy TIED =
            SandboxPolicy.builder().stopWithCaller(true).build();
    private static final Command TRUE = Command.of("true");
    private static final Command SLEEP = Command.of("sleep", "600");
    private static final Command MISSING = Command.of("missing");

    private final SandboxLauncher launcher = Cage.launcher();
    private final PrometheusMeterRegistry registry = Scrape.registry();

    @TempDir
    Path dir;

    @BeforeEach
    void bind() {
        new SandboxMetrics().bindTo(registry);
    }

    @AfterEach
    void close() {
        System.clearProperty(Ceiling.PROPERTY);
        registry.close();
    }

    @Test
    void launchesEndsFailuresAndFurtherCommandsAreCounted() throws Exception {
        launcher.run(TIED, Command.of("false"));
        launcher.run(TIED.toBuilder().timeout(Duration.ofMillis(1)).build(), SLEEP);
        assertThatThrownBy(() -> launcher.run(TIED, MISSING)).isInstanceOf(CommandNotFoundException.class);
        try (SandboxProcess sandbox = launcher.start(TIED, SLEEP)) {
            sandbox.run(TRUE);
            assertThatThrownBy(() -> sandbox.run(MISSING)).isInstanceOf(CommandNotFoundException.class);
            sandbox.kill();
        }
        try (SandboxPool pool = launcher.prepare(TIED, 1)) {
            eventually(() -> assertThat(pool.waiting()).isOne());
            pool.run(TRUE);
        }

        awaitCounts(Map.of(
                "cage_launches_total{route=fresh}", 3.0,
                "cage_launches_total{route=pool-hit}", 1.0,
                "cage_outcomes_total{outcome=error}", 1.0,
                "cage_outcomes_total{outcome=timeout}", 1.0,
                "cage_outcomes_total{outcome=killed}", 1.0,
                "cage_outcomes_total{outcome=success}", 1.0,
                "cage_failures_total{cause=not-found}", 1.0,
                "cage_execs_total", 1.0,
                "cage_exec_outcomes_total{outcome=success}", 1.0,
                "cage_exec_failures_total{cause=not-found}", 1.0));
        assertThat(Scrape.of(registry).get("cage_launch_time_seconds_sum{route=fresh}"))
                .isPositive();
        assertThat(Scrape.of(registry).get("cage_exec_launch_time_seconds_sum")).isPositive();
    }

    @Test
    void theLoadTheQueueAndRefusalsAreShown() throws Exception {
        ceiling("max-sandboxes = 1\nqueue-size = 1\nmemory = '64m'\n");
        FutureTask<RunResult> queued = new FutureTask<>(() -> launcher.run(TIED, TRUE));

        try (SandboxProcess first = launcher.start(TIED, SLEEP)) {
            new Thread(queued).start();
            eventually(() -> assertThat(Scrape.of(registry))
                    .contains(
                            entry("cage_sandboxes_live", 1.0),
                            entry("cage_sandboxes_memory_bytes", 64.0 * 1024 * 1024),
                            entry("cage_queue_length", 1.0)));
            assertThatThrownBy(() -> launcher.run(TIED, TRUE)).isInstanceOf(NoCapacityException.class);
            refuseTheHostsNetwork(TIED);
            first.kill();
        }
        queued.get();

        awaitCounts(Map.of(
                "cage_launches_total{route=fresh}", 2.0,
                "cage_outcomes_total{outcome=killed}", 1.0,
                "cage_outcomes_total{outcome=success}", 1.0,
                "cage_refusals_total{key=queue-size}", 1.0,
                "cage_refusals_total{key=network}", 1.0));
        eventually(() -> assertThat(Scrape.of(registry))
                .contains(
                        entry("cage_sandboxes_live", 0.0),
                        entry("cage_sandboxes_memory_bytes", 0.0),
                        entry("cage_queue_length", 0.0),
                        entry("cage_queue_wait_seconds_count", 1.0)));
    }

    @Test
    void aRecordingNeedsNoRegistryAndHasNoVariableOrArgument() throws Exception {
        registry.close();
        ceiling("max-sandboxes = 5\n");
        SandboxPolicy policy =
                TIED.toBuilder().label("job", "a\n7").env("A", "policy-secret").build();
        Command.Builder further =
                Command.builder("sh", "-c", "exit 3", "argument-secret").env("B", "command-secret");
        Path file = dir.resolve("test.jfr");

        try (Recording recording = new Recording()) {
            recording.start();
            try (SandboxProcess sandbox = launcher.start(policy, SLEEP)) {
                sandbox.run(further.build());
                sandbox.kill();
                sandbox.await();
            }
            refuseTheHostsNetwork(policy);
            assertThatThrownBy(() -> launcher.run(policy, MISSING)).isInstanceOf(CommandNotFoundException.class);
            try (SandboxProcess detached = launcher.start(policy, SLEEP)) {
                detached.detach();
                launcher.directory().kill(detached.name());
            }
            eventually(() -> {
                recording.dump(file);
                assertThat(RecordingFile.readAllEvents(file))
                        .map(event -> event.getEventType().getName() + " " + event.getString("program"))
                        .containsExactlyInAnyOrder(
                                "cage.Start sleep",
                                "cage.ExecStart sh",
                                "cage.ExecEnd sh",
                                "cage.End sleep",
                                "cage.Refusal true",
                                "cage.Failure missing",
                                "cage.Start sleep",
                                "cage.Detachment sleep");
            });
        }

        List<RecordedEvent> events = RecordingFile.readAllEvents(file);
        assertThat(events).allSatisfy(event -> {
            assertThat(event.getString("name")).isNotEmpty();
            assertThat(event.getString("labels")).isEqualTo("job=\"a\\n7\"");
            assertThat(event.toString()).doesNotContain("secret");
        });
        assertThat(first(events, "cage.Start").getDuration("launchTime")).isPositive();
        assertThat(first(events, "cage.ExecEnd").getInt("exitValue")).isEqualTo(3);
        assertThat(first(events, "cage.End").getString("outcome")).isEqualTo("killed");
        assertThat(first(events, "cage.End").getDuration("wallTime")).isPositive();
        assertThat(first(events, "cage.Refusal").getString("key")).isEqualTo("network");
        assertThat(first(events, "cage.Failure").getString("cause")).isEqualTo("not-found");
        eventually(() -> assertThat(launcher.load().sandboxes()).isZero());
    }

    private void ceiling(String text) throws Exception {
        System.setProperty(
                Ceiling.PROPERTY,
                Files.writeString(dir.resolve("ceiling.toml"), text).toString());
    }

    private void refuseTheHostsNetwork(SandboxPolicy policy) {
        assertThatThrownBy(() ->
                        launcher.run(policy.toBuilder().network(Network.host()).build(), TRUE))
                .isExactlyInstanceOf(CeilingException.class);
    }

    private void awaitCounts(Map<String, Double> counts) throws Exception {
        eventually(() -> assertThat(Scrape.counts(registry)).isEqualTo(counts));
    }

    private static RecordedEvent first(List<RecordedEvent> events, String type) {
        return events.stream()
                .filter(event -> event.getEventType().getName().equals(type))
                .findFirst()
                .orElseThrow();
    }

    private static void eventually(ThrowingRunnable assertion) throws Exception {
        for (long start = System.nanoTime(); System.nanoTime() - start < TimeUnit.SECONDS.toNanos(20); ) {
            try {
                assertion.run();
                return;
            } catch (AssertionError notYet) {
                Thread.sleep(20);
            }
        }
        assertion.run();
    }
}
