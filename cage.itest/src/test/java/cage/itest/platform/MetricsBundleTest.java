package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SandboxProcess;
import cage.itest.harness.Run;
import cage.itest.osgi.FrameworkBase;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.Before;
import org.junit.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.ServiceRegistration;

/** Registries, backends and the bundle {@code cage.metrics} come and go in any order. */
public class MetricsBundleTest extends FrameworkBase {
    private final MeterRegistry registry = new SimpleMeterRegistry();
    private Bundle metrics;

    @Before
    public void install() throws Exception {
        metrics = context.installBundle(Run.jar("cage.metrics").toUri().toString());
        closing(metrics::uninstall);
        register(MeterRegistry.class, registry);
        metrics.start();
    }

    @Test
    public void eachRegistryCountsBothBackendsOnceWhileItIsAService() throws Exception {
        MeterRegistry late = new SimpleMeterRegistry();
        ServiceRegistration<?> lateService = context.registerService(MeterRegistry.class, late, null);
        ServiceRegistration<?> again = context.registerService(MeterRegistry.class, registry, null);

        for (String backend : BACKENDS) {
            echo(launcher(backend), "");
        }
        awaitSuccesses(registry, 2);
        awaitSuccesses(late, 2);

        lateService.unregister();
        again.unregister();
        echo(launcher("helper"), "");

        awaitSuccesses(registry, 3);
        assertThat(late.getMeters()).isEmpty();
    }

    @Test
    public void theMetersGoWithTheBundleAndComeBackWithIt() throws Exception {
        assertThat(registry.getMeters()).isNotEmpty();

        metrics.stop();
        assertThat(registry.getMeters()).isEmpty();

        metrics.start();
        echo(launcher("jnr"), "");
        awaitSuccesses(registry, 1);
    }

    @Test
    public void theGaugeHasTheSandboxesOfAllBackendsAndIsUnknownWithoutOne() throws Exception {
        double before = live();
        try (SandboxProcess one = sleeper(launcher("helper"), TIED);
                SandboxProcess two = sleeper(launcher("jnr"), TIED)) {
            assertThat(live()).isEqualTo(before + 2);
        }

        backendBundle("helper").stop();
        eventually(() -> assertThat(live()).isEqualTo(before));
        backendBundle("jnr").stop();
        assertThat(live()).isNaN();
    }

    @Test
    public void aRecordingHasEachEventOnceAlsoAfterARestartOfTheBundle() throws Exception {
        StringBuffer log = captureLog();
        Recording recording = closing(new Recording());
        recording.start();

        for (int starts = 1; starts <= 2; starts++) {
            int expected = starts;
            echo(launcher("helper"), "");
            eventually(() -> assertThat(eventsIn(recording))
                    .as(log::toString)
                    .hasSize(2 * expected)
                    .containsOnly("cage.Start", "cage.End"));
            metrics.stop();
            assertThat(FlightRecorder.getFlightRecorder().getEventTypes())
                    .noneMatch(type -> type.getName().startsWith("cage."));
            metrics.start();
        }
    }

    private List<String> eventsIn(Recording recording) throws IOException {
        Path file = scratch.resolve("test.jfr");
        recording.dump(file);
        return RecordingFile.readAllEvents(file).stream()
                .map(event -> event.getEventType().getName())
                .toList();
    }

    private double live() {
        return registry.get("cage.sandboxes.live").gauge().value();
    }

    private static void awaitSuccesses(MeterRegistry registry, int count) throws InterruptedException {
        eventually(() -> assertThat(registry.get("cage.outcomes")
                        .tag("outcome", "success")
                        .counter()
                        .count())
                .isEqualTo(count));
    }
}
