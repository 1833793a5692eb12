package cage.metrics.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.metrics.SandboxMetrics;
import io.micrometer.core.instrument.Clock;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RegistriesTest {
    private final SandboxMetrics binder = new SandboxMetrics();
    private final SandboxMetrics second = new SandboxMetrics();
    private final PrometheusMeterRegistry one = Scrape.registry();
    private final PrometheusMeterRegistry two = Scrape.registry();

    @AfterEach
    void close() {
        binder.close();
        second.close();
    }

    @Test
    void aRegistryThatIsBoundThriceCountsOnceUntilItsLastBinderCloses() {
        binder.bindTo(one);
        binder.bindTo(one);
        second.bindTo(one);
        launch();
        assertLaunches(one, 1);

        binder.close();
        binder.close();
        launch();
        assertLaunches(one, 2);

        second.close();
        launch();
        assertThat(one.scrape()).isEmpty();
    }

    @Test
    void eachRegistryCountsFromItsBinding() {
        binder.bindTo(one);
        launch();
        binder.bindTo(two);
        launch();

        assertLaunches(one, 2);
        assertLaunches(two, 1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRegistryInCompositesCountsOnce(boolean itIsFirst) {
        List<MeterRegistry> all = List.of(one, composite(one, two), composite(composite(one)));
        for (int i = 0; i < all.size(); i++) {
            binder.bindTo(all.get(itIsFirst ? i : all.size() - 1 - i));
        }

        launch();

        assertLaunches(one, 1);
        assertLaunches(two, 1);
        assertThat(all.get(1).counter("cage.launches", "route", "fresh").count())
                .isOne();
        binder.close();
        assertThat(all).allSatisfy(registry -> assertThat(registry.getMeters()).isEmpty());
        assertThat(two.scrape()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRegistryKeepsItsSeriesWhileOneWayToItRemains(boolean theCompositeLeaves) {
        binder.bindTo(one);
        second.bindTo(composite(one));
        var series = Scrape.of(one).keySet();

        (theCompositeLeaves ? second : binder).close();

        assertThat(Scrape.of(one)).containsOnlyKeys(series);
        launch();
        assertLaunches(one, 1);
    }

    @Test
    void aCompositesFiltersApplyAlsoToARegistryThatJoinsLater() {
        CompositeMeterRegistry composite = composite();
        composite.config().commonTags("zone", "a").meterFilter(MeterFilter.denyNameStartsWith("cage.launch.time"));
        binder.bindTo(composite);
        launch();

        composite.add(one);
        launch();

        assertThat(Scrape.counts(one)).isEqualTo(Map.of("cage_launches_total{route=fresh,zone=a}", 1.0));
        assertThat(one.scrape()).doesNotContain("cage_launch_time");
    }

    @Test
    @Timeout(60)
    void aRegistryIsLetGoWhenItOrItsBinderIsClosed() throws InterruptedException {
        awaitCollected(bound(registry -> binder.close()));
        awaitCollected(bound(MeterRegistry::close));
    }

    private WeakReference<MeterRegistry> bound(Consumer<MeterRegistry> ending) {
        MeterRegistry registry = Scrape.registry();
        binder.bindTo(registry);
        launch();
        ending.accept(registry);
        launch();
        return new WeakReference<>(registry);
    }

    private static void awaitCollected(WeakReference<?> reference) throws InterruptedException {
        while (!reference.refersTo(null)) {
            System.gc();
            Thread.sleep(10);
        }
    }

    private static CompositeMeterRegistry composite(MeterRegistry... children) {
        return new CompositeMeterRegistry(Clock.SYSTEM, List.of(children));
    }

    private static void launch() {
        new MeterListener().started(Heard.FRESH);
    }

    private static void assertLaunches(PrometheusMeterRegistry registry, double count) {
        assertThat(Scrape.of(registry))
                .containsEntry("cage_launches_total{route=fresh}", count)
                .containsEntry("cage_launch_time_seconds_count{route=fresh}", count)
                .containsEntry("cage_launch_time_seconds_bucket{route=fresh,le=0.002}", 0.0)
                .containsEntry("cage_launch_time_seconds_bucket{route=fresh,le=0.005}", count);
    }
}
