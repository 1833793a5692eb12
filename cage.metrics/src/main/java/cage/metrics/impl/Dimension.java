package cage.metrics.impl;

import io.micrometer.core.instrument.Meter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The series of one meter, by the values of its tag. They are fixed: any other value counts as {@code other}. */
final class Dimension<M extends Meter> {
    static final String OTHER = "other";

    private final Map<String, TimeSeries<M>> known = new LinkedHashMap<>();
    private final TimeSeries<M> other;

    Dimension(TimeSeries<M> meter, String tag, List<String> values) {
        values.forEach(value -> known.put(value, meter.with(tag, value)));
        other = meter.with(tag, OTHER);
    }

    TimeSeries<M> at(String value) {
        return known.getOrDefault(value, other);
    }

    Stream<TimeSeries<M>> all() {
        return Stream.concat(known.values().stream(), Stream.of(other));
    }
}
