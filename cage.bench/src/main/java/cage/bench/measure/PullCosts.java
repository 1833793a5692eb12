package cage.bench.measure;

import cage.bench.measure.Session.Scale;
import cage.bench.support.ImageLayout;
import cage.bench.support.Processes;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Measures {@code cage pull} into an empty cache as a whole process, beside skopeo and umoci. */
final class PullCosts {
    private static final String PEER = "skopeo + umoci";

    private static final List<String> QUICK_LAYERS = List.of("/usr/lib/git-core", "/usr/include/linux");
    private static final List<String> LAYERS = List.of(
            "/usr/share/perl /usr/share/zoneinfo",
            "/usr/lib/gcc /usr/lib/git-core",
            "/usr/include/linux /usr/include/c++",
            System.getProperty("java.home") + "/lib");

    private final Path folder;
    private final Path work;
    private final Path distribution;

    private PullCosts(Session session) throws IOException, InterruptedException {
        folder = Files.createTempDirectory(session.scratch(), "pull");
        work = folder.resolve("work");
        distribution = session.primed();
    }

    static void time(Session session) throws Exception {
        PullCosts costs = new PullCosts(session);
        ImageLayout layout = ImageLayout.create(costs.folder);
        for (String layer : session.quick() ? QUICK_LAYERS : LAYERS) {
            layout.addLayer(layer);
        }
        try (DockerRegistry registry = new DockerRegistry(costs.folder)) {
            for (String compression : List.of("gzip", "zstd")) {
                String image = registry.push(layout, "tools-" + compression, compression);
                Race race = new Race();
                if (compression.equals("gzip") || costs.umociReadsZstd(image)) {
                    race.add(PEER, costs.timing(costs.peer(image, "unpack")))
                            .add(PEER + " raw", costs.timing(costs.peer(image, "raw unpack")));
                }
                race.add("cage pull", costs.timing(costs.cage(image)));
                costs.runFresh(costs.cage(image));
                Map<String, Map<String, Long>> counts = Map.of("cage pull", costs.sizeOfTheRoot());
                session.reportBeside(PEER, "pull, " + compression, Scale.TIME, race.run(session.seconds(60)), counts);
            }
        }
        remove(costs.folder);
    }

    static void memory(Session session) throws Exception {
        PullCosts costs = new PullCosts(session);
        String files = session.quick() ? "/usr/bin/git" : "/usr/lib/gcc /usr/include/linux";
        try (DockerRegistry registry = new DockerRegistry(costs.folder)) {
            for (int copies : List.of(1, 10)) {
                ImageLayout layout = ImageLayout.create(costs.folder).addCopies(files, copies);
                String image = registry.push(layout, "copies-" + copies, "gzip");
                Race race = new Race()
                        .add(PEER, costs.peak(costs.peer(image, "unpack")))
                        .add("cage pull", costs.peak(costs.cage(image)));
                costs.runFresh(costs.cage(image));
                Map<String, Map<String, Long>> counts = Map.of("cage pull", costs.sizeOfTheRoot());
                session.report("pull-memory, " + copies + "x", Scale.MEMORY, race.run(session.seconds(20)), counts);
            }
        }
        remove(costs.folder);
    }

    private String cage(String image) {
        return "XDG_CACHE_HOME=" + work + " " + distribution + "/bin/cage pull --json " + image + " >pulled.json";
    }

    private String peer(String image, String unpack) throws IOException {
        return DockerRegistry.skopeo(work) + "--src-tls-verify=false docker://" + image + " oci:oci:it; umoci " + unpack
                + (Processes.uid() == 0 ? "" : " --rootless") + " --image oci:it bundle";
    }

    private boolean umociReadsZstd(String image) throws Exception {
        try {
            runFresh(peer(image, "raw unpack"));
            return true;
        } catch (IOException e) {
            if (!String.valueOf(e.getMessage()).contains("tar+zstd")) {
                throw e;
            }
            return false;
        }
    }

    private Race.Turn timing(String script) {
        return samples -> samples.add(runFresh(script));
    }

    private Race.Turn peak(String script) {
        return samples -> {
            runFresh(script);
            samples.add(Double.parseDouble(Files.readString(work.resolve("peak"))));
        };
    }

    /** Returns the milliseconds of a script in an empty folder. No contender waits for another's writes to the disk. */
    private double runFresh(String script) throws Exception {
        remove(work);
        Files.createDirectory(work);
        Processes.finish(new ProcessBuilder("sync", "-f", work.toString()).start());
        ProcessBuilder builder =
                new ProcessBuilder("time", "-f", "%M", "-o", "peak", "sh", "-ec", script).directory(work.toFile());
        return Race.millis(() -> Processes.finish(builder.start()));
    }

    private Map<String, Long> sizeOfTheRoot() throws IOException {
        JsonObject image = JsonParser.parseString(Files.readString(work.resolve("pulled.json")))
                .getAsJsonArray()
                .get(0)
                .getAsJsonObject();
        try (Stream<Path> entries = Files.walk(Path.of(image.get("folder").getAsString()))) {
            return Map.of(
                    "entries", entries.count(), "MiB", image.get("sizeBytes").getAsLong() >> 20);
        }
    }

    private static void remove(Path tree) throws IOException, InterruptedException {
        Processes.finish(new ProcessBuilder("rm", "-rf", tree.toString()).start());
    }
}
