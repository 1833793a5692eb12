package cage.metrics.impl;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.stream.LongStream;

/** A counter or a timer, apart from any registry. */
record TimeSeries<M extends Meter>(String name, Tags tags, Kind<M> kind) {
    interface Kind<M> {
        M register(String name, Tags tags, MeterRegistry registry);
    }

    static TimeSeries<Counter> counter(String meter, String description) {
        return new TimeSeries<>(
                meter,
                Tags.empty(),
                (name, tags, registry) -> Counter.builder(name)
                        .description(description)
                        .tags(tags)
                        .register(registry));
    }

    /** A histogram with fixed buckets, which unlike percentiles can be summed over JVMs. */
    static TimeSeries<Timer> timer(String meter, String description, long... bucketMillis) {
        Duration[] buckets =
                LongStream.of(bucketMillis).mapToObj(Duration::ofMillis).toArray(Duration[]::new);
        return new TimeSeries<>(
                meter,
                Tags.empty(),
                (name, tags, registry) -> Timer.builder(name)
                        .description(description)
                        .tags(tags)
                        .serviceLevelObjectives(buckets)
                        .register(registry));
    }

    TimeSeries<M> with(String key, String value) {
        return new TimeSeries<>(name, tags.and(key, value), kind);
    }

    TimeSeries<M> as(Meter.Id id) {
        return new TimeSeries<>(id.getName(), Tags.of(id.getTagsAsIterable()), kind);
    }

    /** Returns its meter, which is registered if it is not there yet. */
    M in(MeterRegistry registry) {
        return kind.register(name, tags, registry);
    }
}
