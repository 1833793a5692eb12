package app;

import io.micrometer.core.instrument.MeterRegistry;

/** Prints what a registry has counted. */
public final class Metered {
    private Metered() {}

    /** Each backend has its own thread for listeners, and this waits for both. */
    static void printOnceBothHaveFailed(MeterRegistry registry) throws InterruptedException {
        while (count(registry, "cage.failures", "cause", "not-found") < 2) {
            Thread.sleep(10);
        }
        System.out.printf(
                "metered %d launches, %d successes and %d live%n",
                count(registry, "cage.launches", "route", "fresh"),
                count(registry, "cage.outcomes", "outcome", "success"),
                (long) registry.get("cage.sandboxes.live").gauge().value());
    }

    private static long count(MeterRegistry registry, String meter, String tag, String value) {
        return (long) registry.get(meter).tag(tag, value).counter().count();
    }
}
