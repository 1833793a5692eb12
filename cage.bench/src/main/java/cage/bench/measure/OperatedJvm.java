package cage.bench.measure;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Cage;
import cage.api.Ceiling;
import cage.api.Command;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.bench.support.Processes;
import cage.metrics.SandboxMetrics;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.DoubleSupplier;

/**
 * Times launches on request, since a ceiling and listeners are a whole JVM's. Arguments: the backend, the folder to bind,
 * and whether to have meters. A line of input names a policy and, after a space, any ceiling.
 */
public final class OperatedJvm {
    /** A turn is long enough that the listeners' work falls on the JVM that caused it. */
    static final int TURN = 20;

    enum Policy {
        DEFAULT,
        BIND,
        LIMITS;

        SandboxPolicy with(Path folder) {
            SandboxPolicy.Builder builder = SandboxPolicy.builder();
            return switch (this) {
                case DEFAULT -> builder.build();
                case BIND -> builder.readOnly(folder, "/data").build();
                case LIMITS ->
                    builder.memory(256L << 20).cpuTime(Duration.ofSeconds(10)).build();
            };
        }
    }

    /** Apart, since a plain JVM has no Micrometer. */
    private static final class Metering {
        static DoubleSupplier launches() {
            MeterRegistry registry = new SimpleMeterRegistry();
            new SandboxMetrics().bindTo(registry);
            Counter launches =
                    registry.get("cage.launches").tag("route", "fresh").counter();
            return launches::count;
        }
    }

    private OperatedJvm() {}

    public static void main(String[] arguments) throws Exception {
        SandboxLauncher launcher = Cage.launcher(arguments[0]);
        boolean operated = Boolean.parseBoolean(arguments[2]);
        DoubleSupplier metered = operated ? Metering.launches() : () -> 0;
        Command command = Command.of(Processes.TRUE);
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            String[] words = line.split(" ", 2);
            SandboxPolicy policy = Policy.valueOf(words[0]).with(Path.of(arguments[1]));
            if (operated) {
                System.setProperty(Ceiling.PROPERTY, words[1]);
            }
            StringBuilder times = new StringBuilder();
            for (int i = 0; i < TURN; i++) {
                times.append(Race.millis(() -> Processes.finish(launcher.start(policy, command))))
                        .append('\n');
            }
            System.out.print(times);
        }
        if (operated && (metered.getAsDouble() == 0 || launcher.ceilings().isEmpty())) {
            throw new IOException("the meters or the ceiling were not on");
        }
    }
}
