/** Meters for Micrometer, and events for the flight recorder. */
module cage.metrics {
    requires cage.api;
    requires transitive micrometer.core;
    requires static jdk.jfr;
    requires static org.jspecify;
    requires static org.osgi.service.component.annotations;
    requires static osgi.annotation;
    requires static osgi.core;

    exports cage.metrics;

    provides cage.api.SandboxListener with
            cage.metrics.impl.MeterListener,
            cage.metrics.impl.FlightListener;
}
