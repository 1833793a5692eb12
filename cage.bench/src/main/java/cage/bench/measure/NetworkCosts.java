package cage.bench.measure;

import cage.api.Command;
import cage.api.Isolation;
import cage.api.Network;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.bench.measure.Crossings.Crossing;
import cage.bench.measure.Crossings.Target;
import cage.bench.measure.Session.Scale;
import cage.bench.measure.Traffic.Order;
import cage.bench.support.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Measures the filtered network beside pasta. The JVM must be in the network namespace that the script makes for that. */
final class NetworkCosts {
    private static final int IDLE_CONNECTIONS = 1000;

    /** The threads that looked the names up have ended by then. */
    private static final int IDLE_MILLIS = 3000;

    private static final int CONNECTIONS_IN_A_TURN = 100;
    private static final Command TRUE = Command.of(Processes.TRUE);

    /** What a forwarder holds. Memory is in KiB. */
    private record Footprint(long threads, long resident, long heap) {
        static Footprint of(Crossing crossing) throws IOException, InterruptedException {
            Thread.sleep(IDLE_MILLIS);
            long pid = crossing.forwarders().get(0).pid();
            if (!crossing.isCage()) {
                return new Footprint(
                        Processes.figure(pid, "status", "Threads"), Processes.figure(pid, "status", "VmRSS"), 0);
            }
            System.gc();
            long heap =
                    Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
            return new Footprint(
                    Thread.getAllStackTraces().size(), Processes.figure(pid, "status", "VmRSS"), heap / 1024);
        }
    }

    /** What one transfer took, in seconds: by the clock, of its forwarders' CPU time, and of all processors'. */
    private record Transfer(double seconds, double own, double machine) {
        private static final int PASTAS_TRIES = 5;

        /** pasta now and then stalls. That is not held against it. */
        static Transfer of(Crossing crossing, Order order, int mebibytes) throws IOException {
            int tries = crossing.name().equals(Crossings.PASTA) ? PASTAS_TRIES : 1;
            for (int i = 0; i < tries; i++) {
                double own = secondsRun(crossing);
                double machine = secondsBusy();
                double seconds = crossing.order(order, mebibytes);
                if (seconds >= 0) {
                    return new Transfer(seconds, secondsRun(crossing) - own, secondsBusy() - machine);
                }
                System.err.println(crossing.name() + " did not finish its " + word(order) + " with " + crossing.host());
            }
            throw new IOException("a transfer through " + crossing.name() + " failed");
        }
    }

    private NetworkCosts() {}

    static void bulk(Session session) throws Exception {
        for (Target target : Target.values()) {
            try (Crossings crossings = Crossings.open(session, target)) {
                for (Order order : List.of(Order.DOWNLOAD, Order.UPLOAD)) {
                    transfer(session, "network-bulk, " + word(order) + ", " + word(target), crossings, order);
                }
            }
        }
    }

    static void connect(Session session) throws Exception {
        for (Target target : Target.values()) {
            try (Crossings crossings = Crossings.open(session, target)) {
                Race race = new Race();
                for (Crossing crossing : crossings.all()) {
                    race.add(crossing.name(), connections(crossing, Order.CONNECT));
                    if (crossing.isCage() && target == Target.REMOTE) {
                        race.add(crossing.name() + ", with lookups", connections(crossing, Order.LOOK_UP_AND_CONNECT));
                    }
                }
                session.reportBeside(
                        Crossings.PASTA,
                        "network-connect, " + word(target),
                        Scale.CONNECTION,
                        race.warmUp(session.seconds(16)).run(session.seconds(12)),
                        Map.of());
            }
        }
    }

    static void launch(Session session) throws Exception {
        Map<String, Network> networks = new LinkedHashMap<>();
        networks.put("plain", Network.none());
        networks.put("filtered", Network.filtered().allow(Traffic.NAME));
        networks.put("with a secret", Network.filtered().secret("TOKEN@" + Traffic.NAME, "the-benchmarks-token"));
        for (SandboxLauncher launcher : session.launchers()) {
            for (Isolation isolation : LandlockCosts.PEER_FIRST) {
                Race race = new Race();
                networks.forEach((name, network) -> {
                    SandboxPolicy policy = SandboxPolicy.builder()
                            .isolation(isolation)
                            .network(network)
                            .build();
                    race.timing(name, () -> Processes.finish(launcher.start(policy, TRUE)));
                });
                session.report(
                        "network-launch, " + LandlockCosts.nameOf(launcher, isolation),
                        Scale.TIME,
                        race.warmUp(session.seconds(8)).run(session.seconds(8)));
            }
        }
    }

    /** The same number of connections has come and gone before, so that loading and compiling the code is not counted. */
    static void idle(Session session) throws Exception {
        Map<String, Series> threads = new LinkedHashMap<>();
        Map<String, Map<String, Long>> counts = new HashMap<>();
        try (Crossings crossings = Crossings.open(session, Target.REMOTE)) {
            for (Crossing crossing : crossings.all()) {
                if (crossing.forwarders().isEmpty()) {
                    continue;
                }
                crossing.order(Order.CONNECT, IDLE_CONNECTIONS);
                crossing.order(Order.HOLD, 1);
                Footprint one = Footprint.of(crossing);
                Set<Thread> before = Thread.getAllStackTraces().keySet();
                crossing.order(Order.HOLD, IDLE_CONNECTIONS - 1);
                Footprint many = Footprint.of(crossing);
                Thread.getAllStackTraces().keySet().stream()
                        .filter(thread -> !before.contains(thread))
                        .forEach(thread -> System.err.println(crossing.name() + " has started " + thread.getName()));
                crossing.order(Order.RELEASE, 1);
                samplesOf(threads, crossing).add((double) (many.threads() - one.threads()));
                counts.put(
                        crossing.name(),
                        Map.of(
                                "threads", many.threads(),
                                "more resident kB", many.resident() - one.resident(),
                                "more heap kB", many.heap() - one.heap()));
            }
        }
        session.reportBeside(null, "network-idle", Scale.THREADS, threads, counts);
    }

    private static void transfer(Session session, String measure, Crossings crossings, Order order) throws Exception {
        int mebibytes = session.quick() ? 256 : 1024;
        double gibibytes = mebibytes / 1024.0;
        Map<String, Series> own = new LinkedHashMap<>();
        Map<String, Series> machine = new LinkedHashMap<>();
        Race race = new Race();
        for (Crossing crossing : crossings.all()) {
            Transfer.of(crossing, order, mebibytes);
            Series ownSamples = crossing.forwarders().isEmpty() ? new Series() : samplesOf(own, crossing);
            Series machineSamples = samplesOf(machine, crossing);
            race.add(crossing.name(), rates -> {
                Transfer transfer = Transfer.of(crossing, order, mebibytes);
                rates.add(mebibytes / transfer.seconds());
                machineSamples.add(transfer.machine() / gibibytes);
                ownSamples.add(transfer.own() / gibibytes);
            });
        }
        Map<String, Series> rates = race.run(session.seconds(20));
        session.reportBeside(Crossings.PASTA, measure + ", forwarder", Scale.PROCESSOR, own, Map.of());
        session.reportBeside(Crossings.PASTA, measure + ", machine", Scale.PROCESSOR, machine, Map.of());
        session.reportBeside(Crossings.PASTA, measure + ", rate", Scale.BYTES, rates, Map.of());
    }

    /** A sample is the mean of a turn, so it includes what a forwarder still does for the connection before. */
    private static Race.Turn connections(Crossing crossing, Order order) {
        return samples -> samples.add(crossing.order(order, CONNECTIONS_IN_A_TURN) * 1e6 / CONNECTIONS_IN_A_TURN);
    }

    private static Series samplesOf(Map<String, Series> all, Crossing crossing) {
        return all.computeIfAbsent(crossing.name(), name -> new Series());
    }

    private static double secondsRun(Crossing crossing) {
        return crossing.forwarders().stream()
                .mapToDouble(process ->
                        (double) process.info().totalCpuDuration().orElseThrow().toNanos() / 1e9)
                .sum();
    }

    /** The fields are user, nice, system, irq and softirq, in hundredths of a second. */
    private static double secondsBusy() throws IOException {
        String[] fields = Files.readAllLines(Path.of("/proc/stat")).get(0).split(" +", -1);
        return IntStream.of(1, 2, 3, 6, 7)
                .mapToDouble(index -> Long.parseLong(fields[index]) / 100.0)
                .sum();
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
