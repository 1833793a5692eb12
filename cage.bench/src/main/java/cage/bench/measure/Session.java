package cage.bench.measure;

import cage.api.SandboxLauncher;
import cage.bench.support.Bubblewrap;
import cage.bench.support.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the measures of one run share, and the rows that they have produced. */
final class Session {
    static final String BARE = "ProcessBuilder";

    /** How a contender's median is set against its peer's. */
    enum Scale {
        SPEED("ms", "as fast as"),
        TIME("ms", "as long as"),
        CALL("ns", "as long as"),
        CONNECTION("us", "as long as"),
        PROCESSOR("s/GiB", "the CPU time of"),
        THREADS("more threads", "as many as"),
        LAUNCHES("/s", "the rate of"),
        BYTES("MiB/s", "the rate of"),
        CORE("%", "the cost of"),
        MEMORY("kB", "the size of");

        private final String unit;
        private final String words;

        Scale(String unit, String words) {
            this.unit = unit;
            this.words = words;
        }

        private double ratio(Series own, Series peer) {
            return this == SPEED ? peer.median() / own.median() : own.median() / peer.median();
        }
    }

    private final String user = Processes.uid() == 0 ? "root" : "user";
    private final List<Row> rows = new ArrayList<>();
    private final List<SandboxLauncher> launchers;
    private final boolean quick;
    private final Path scratch = Path.of(System.getProperty("java.io.tmpdir"));
    private @Nullable Bubblewrap bubblewrap;

    Session(List<SandboxLauncher> launchers, boolean quick) throws IOException {
        this.launchers = launchers;
        this.quick = quick;
    }

    static String nameOf(SandboxLauncher launcher) {
        return launcher.backend().name();
    }

    List<SandboxLauncher> launchers() {
        return launchers;
    }

    boolean quick() {
        return quick;
    }

    Path scratch() {
        return scratch;
    }

    List<Row> rows() {
        return rows;
    }

    /** The time that a full run spends on something, or a quick run's share of it. */
    Duration seconds(double full) {
        return Duration.ofMillis((long) (full * 1000 / (quick ? 8 : 1)));
    }

    /** The distribution, as it comes out of its archive. */
    Path unpacked() {
        return Path.of(System.getProperty("cage.bench.distribution"));
    }

    /** A copy of it after {@code cage-prime}. */
    Path primed() throws IOException, InterruptedException {
        Path primed = scratch.resolve("primed");
        if (Files.notExists(primed)) {
            Processes.finish(new ProcessBuilder("cp", "-R", unpacked().toString(), primed.toString()).start());
            Processes.finish(new ProcessBuilder(primed + "/bin/cage-prime").start());
        }
        return primed;
    }

    Bubblewrap bubblewrap() throws IOException, InterruptedException {
        if (bubblewrap == null) {
            bubblewrap = Bubblewrap.like(launchers.get(0), scratch);
        }
        return bubblewrap;
    }

    /** Adds a row for each contender. The first is the peer of the others. */
    void report(String measure, Scale scale, Map<String, Series> results) {
        report(measure, scale, results, Map.of());
    }

    void report(String measure, Scale scale, Map<String, Series> results, Map<String, Map<String, Long>> counts) {
        reportBeside(results.keySet().iterator().next(), measure, scale, results, counts);
    }

    /** Where the peer is not among the contenders, the rows have no ratios. */
    void reportBeside(
            @Nullable String peer,
            String measure,
            Scale scale,
            Map<String, Series> results,
            Map<String, Map<String, Long>> counts) {
        results.forEach((subject, series) -> {
            Series other = subject.equals(peer) ? null : results.get(peer);
            rows.add(new Row(
                    user,
                    measure,
                    subject,
                    scale.unit,
                    series.size(),
                    series.median(),
                    series.p99(),
                    other == null ? null : scale.ratio(series, other),
                    other == null ? null : scale.words + " " + peer,
                    new TreeMap<>(counts.getOrDefault(subject, Map.of()))));
        });
    }
}
