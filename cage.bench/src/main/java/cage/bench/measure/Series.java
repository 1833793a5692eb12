package cage.bench.measure;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The samples of one contender. */
final class Series {
    private final List<Double> samples = new ArrayList<>();

    void add(double sample) {
        samples.add(sample);
    }

    void addAll(Series other) {
        samples.addAll(other.samples);
    }

    int size() {
        return samples.size();
    }

    double median() {
        List<Double> sorted = sorted();
        return (sorted.get((size() - 1) / 2) + sorted.get(size() / 2)) / 2;
    }

    /** The 99th percentile by nearest rank, or null where fewer than 100 samples cannot show one. */
    @Nullable
    Double p99() {
        return size() < 100 ? null : sorted().get((size() * 99 + 99) / 100 - 1);
    }

    private List<Double> sorted() {
        return samples.stream().sorted().toList();
    }
}
