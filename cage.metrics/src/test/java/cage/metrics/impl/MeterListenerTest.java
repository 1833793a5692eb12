package cage.metrics.impl;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.CeilingException;
import cage.api.Limit;
import cage.api.NoCapacityException;
import cage.api.Outcome;
import cage.api.SandboxEvent.Route;
import cage.api.SandboxException;
import cage.metrics.SandboxMetrics;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Tag;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class MeterListenerTest {
    private final PrometheusMeterRegistry registry = Scrape.registry();
    private final MeterListener listener = new MeterListener();

    @BeforeEach
    void bind() {
        registry.throwExceptionOnRegistrationFailure();
        new SandboxMetrics().bindTo(registry);
    }

    @AfterEach
    void close() {
        registry.close();
    }

    @Test
    void whatAnAlertNeedsIsThereAtZero() {
        assertThat(Scrape.of(registry))
                .containsKeys(
                        "cage_launches_total{route=pool-miss}",
                        "cage_outcomes_total{outcome=memory}",
                        "cage_exec_outcomes_total{outcome=timeout}",
                        "cage_failures_total{cause=unavailable}",
                        "cage_refusals_total{key=queue-timeout}",
                        "cage_refusals_total{key=network}",
                        "cage_refusals_total{key=unreadable}",
                        "cage_queue_wait_seconds_count",
                        "cage_queue_length",
                        "cage_sandboxes_live",
                        "cage_sandboxes_memory_bytes")
                .allSatisfy((series, value) -> assertThat(value).as(series).isZero());
    }

    @Test
    void theManualHasEachMeterWithItsOneSetOfTags() throws IOException {
        Map<String, Set<List<String>>> documented = Pattern.compile(
                        "(?m)^\\| `(cage\\.[a-z.]+)` \\|[^|]+\\| (?:`(\\w+)`)?")
                .matcher(Files.readString(Path.of("../docs/metrics.md")))
                .results()
                .collect(groupingBy(
                        row -> row.group(1),
                        mapping(row -> row.group(2) == null ? List.<String>of() : List.of(row.group(2)), toSet())));

        Map<String, Set<List<String>>> registered = registry.getMeters().stream()
                .map(Meter::getId)
                .collect(groupingBy(
                        Meter.Id::getName,
                        mapping(id -> id.getTags().stream().map(Tag::getKey).toList(), toSet())));

        assertThat(registered).isEqualTo(documented);
    }

    @Test
    void noEventMakesASeries() {
        Set<String> series = Scrape.of(registry).keySet();

        for (int i = 0; i < 3; i++) {
            Heard event = new Heard("name-" + i, Route.EXEC, Duration.ZERO, Duration.ZERO);
            listener.started(event);
            listener.failed(event, new CeilingException("key-" + i, "message " + i));
            listener.failed(event, new SandboxException("message " + i));
            listener.ended(event, Outcome.builder().exitCode(i + 1).build());
        }

        assertThat(Scrape.of(registry)).containsOnlyKeys(series);
        assertThat(Scrape.counts(registry))
                .isEqualTo(Map.of(
                        "cage_launches_total{route=other}", 3.0,
                        "cage_refusals_total{key=other}", 3.0,
                        "cage_failures_total{cause=other}", 3.0,
                        "cage_outcomes_total{outcome=error}", 3.0));
    }

    @Test
    void everyLimitHasItsOwnOutcomeEvenWhenTheCommandExitedWithZero() throws IllegalAccessException {
        for (Field constant : Limit.class.getFields()) {
            Limit limit = (Limit) constant.get(null);

            listener.ended(Heard.FRESH, Outcome.builder().limit(limit).build());

            assertThat(Scrape.of(registry)).containsEntry("cage_outcomes_total{outcome=" + limit + "}", 1.0);
        }
        assertThat(Scrape.counts(registry)).hasSize(Limit.class.getFields().length);
    }

    @Test
    void theQueuesTimerHasThoseThatWaitedAndNoOthers() {
        Heard queued = new Heard("queued", Route.FRESH, Duration.ofSeconds(2), Duration.ofMillis(4));

        listener.started(Heard.FRESH);
        listener.started(queued);
        listener.failed(queued, new NoCapacityException("queue-timeout", "too late"));

        assertThat(Scrape.of(registry))
                .containsEntry("cage_queue_wait_seconds_count", 2.0)
                .containsEntry("cage_queue_wait_seconds_sum", 4.0)
                .containsEntry("cage_launch_time_seconds_sum{route=fresh}", 0.008)
                .containsEntry("cage_refusals_total{key=queue-timeout}", 1.0);
    }

    @Test
    void aFurtherCommandIsNoLaunchButItsRefusalIsOne() {
        listener.execStarted(Heard.FRESH);
        listener.execEnded(Heard.FRESH, Outcome.builder().signal(11).build());
        listener.execEnded(Heard.FRESH, Outcome.builder().outputLost(true).build());
        listener.execFailed(Heard.FRESH, new CeilingException("broken", new IOException()));

        assertThat(Scrape.counts(registry))
                .isEqualTo(Map.of(
                        "cage_execs_total", 1.0,
                        "cage_exec_outcomes_total{outcome=signal}", 1.0,
                        "cage_exec_outcomes_total{outcome=error}", 1.0,
                        "cage_refusals_total{key=unreadable}", 1.0));
    }
}
