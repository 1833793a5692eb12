package cage.metrics.impl;

import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.Map;
import java.util.stream.Collectors;

/** What Prometheus would read. */
final class Scrape {
    private Scrape() {}

    static PrometheusMeterRegistry registry() {
        return new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    }

    /** Returns each line's value by its name and labels, without the labels' quotes. */
    static Map<String, Double> of(PrometheusMeterRegistry registry) {
        return registry.scrape()
                .lines()
                .filter(line -> !line.startsWith("#"))
                .map(line -> line.replace("\"", "").split(" "))
                .collect(Collectors.toMap(words -> words[0], words -> Double.valueOf(words[1])));
    }

    /** Returns the counters that have counted. */
    static Map<String, Double> counts(PrometheusMeterRegistry registry) {
        Map<String, Double> counts = of(registry);
        counts.entrySet().removeIf(line -> !line.getKey().contains("_total") || line.getValue() == 0);
        return counts;
    }
}
