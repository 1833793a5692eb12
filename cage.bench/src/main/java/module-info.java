/** Benchmarks and the soak test, beside bubblewrap. Both run on the class path. */
module cage.bench {
    requires cage.api;
    requires cage.metrics;
    requires com.google.gson;
    requires static org.jspecify;
}
