package app;

import cage.api.Cage;
import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.metrics.SandboxMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;

/** Launches twice, and waits until both ends are counted. By then every listener has heard of the first launch. */
public final class Recorded {
    private Recorded() {}

    public static void main(String[] args) throws Exception {
        MeterRegistry registry = new SimpleMeterRegistry();
        new SandboxMetrics().bindTo(registry);
        Cage.launcher().run("first", SandboxPolicy.defaults(), Command.of("true"));
        Cage.launcher().run("second", SandboxPolicy.defaults(), Command.of("true"));
        while (registry.counter("cage.outcomes", "outcome", "success").count() < 2) {
            Thread.sleep(10);
        }
        System.out.println("counted");
    }
}
