package cage.bench.measure;

import cage.api.Cage;
import cage.api.SandboxLauncher;
import cage.bench.support.Processes;
import com.google.gson.Gson;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Takes the measures for one user. Arguments: the JSON file to write, quick or full, the backends, any measures. Those of
 * the network need a JVM of their own, and are taken only by name.
 */
public final class Bench {
    private interface Measure {
        void take(Session session) throws Exception;
    }

    private Bench() {}

    public static void main(String[] arguments) throws Exception {
        Map<String, Measure> measures = measures();
        List<String> chosen = List.of(arguments).subList(3, arguments.length);
        if (!measures.keySet().containsAll(chosen)) {
            System.err.println("run: the measures are " + String.join(", ", measures.keySet()));
            System.exit(2);
        }
        List<SandboxLauncher> launchers =
                Stream.of(arguments[2].split(",", -1)).map(Cage::launcher).toList();
        Session session = new Session(launchers, arguments[1].equals("quick"));
        for (SandboxLauncher launcher : launchers) {
            Processes.launchTrue(launcher);
            new Race().timing("warm", () -> Processes.launchTrue(launcher)).warmUp(session.seconds(3));
        }
        for (Map.Entry<String, Measure> measure : measures.entrySet()) {
            if (chosen.isEmpty() ? !measure.getKey().startsWith("network-") : chosen.contains(measure.getKey())) {
                double millis = Race.millis(() -> measure.getValue().take(session));
                System.err.printf(
                        Locale.ROOT, "uid %d: %s took %.1f s%n", Processes.uid(), measure.getKey(), millis / 1000);
            }
        }
        Files.writeString(Path.of(arguments[0]), new Gson().toJson(session.rows()));
    }

    /** Those that leave the kernel the most to clean up come last. */
    private static Map<String, Measure> measures() {
        Map<String, Measure> measures = new LinkedHashMap<>();
        measures.put("launch", Launches::launch);
        measures.put("pool", Launches::pool);
        measures.put("exec", Launches::exec);
        measures.put("stream", Jobs::stream);
        measures.put("compile", Jobs::compile);
        measures.put("cli", Jobs::commandLine);
        measures.put("heap", Loads::heap);
        measures.put("files", Loads::files);
        measures.put("idle", Idle::measure);
        measures.put("limited-launch", LimitCosts::launch);
        measures.put("limited-forks", LimitCosts::forks);
        measures.put("idle-cpu", LimitCosts::idle);
        measures.put("operated", OperatingCosts::measure);
        measures.put("burst", Burst::measure);
        measures.put("rename", RenameCosts::measure);
        measures.put("image-launch", ImageLaunches::launch);
        measures.put("writable-root", ImageLaunches::writableRoot);
        measures.put("landlock-launch", LandlockCosts::launch);
        measures.put("landlock-pool", LandlockCosts::pool);
        measures.put("landlock-exec", LandlockCosts::exec);
        measures.put("landlock-idle", LandlockCosts::idle);
        measures.put("landlock-compile", LandlockCosts::compile);
        measures.put("landlock-hello", LandlockCosts::hello);
        measures.put("landlock-calls", LandlockCosts::calls);
        measures.put("network-idle", NetworkCosts::idle);
        measures.put("network-connect", NetworkCosts::connect);
        measures.put("network-bulk", NetworkCosts::bulk);
        measures.put("network-launch", NetworkCosts::launch);
        measures.put("throughput", Launches::throughput);
        measures.put("pool-throughput", Launches::poolThroughput);
        measures.put("pull", PullCosts::time);
        measures.put("pull-memory", PullCosts::memory);
        measures.put("workspace", WorkspaceCosts::measure);
        measures.put("live", Loads::live);
        measures.put("ps", Loads::ps);
        return measures;
    }
}
