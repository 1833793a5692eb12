package cage.bench.measure;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Command;
import cage.api.Isolation;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.bench.measure.Session.Scale;
import cage.bench.support.Held;
import cage.bench.support.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Function;

/** Measures landlock isolation beside namespaces on the same backend, or beside no sandbox. */
final class LandlockCosts {
    static final List<Isolation> PEER_FIRST = List.of(Isolation.namespaces(), Isolation.landlock());

    private static final Command TRUE = Command.of(Processes.TRUE);
    private static final String HELLO = "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n";

    /** Prints the nanoseconds that one call takes. Arguments: open or stat, a path. */
    private static final String LOOP = """
            #include <fcntl.h>
            #include <stdio.h>
            #include <string.h>
            #include <sys/stat.h>
            #include <time.h>
            #include <unistd.h>
            int main(int count, char **arguments) {
                enum { CALLS = 5000 };
                int opens = strcmp(arguments[1], "open") == 0;
                struct timespec start, end;
                struct stat status;
                clock_gettime(CLOCK_MONOTONIC, &start);
                for (int i = 0; i < CALLS; i++)
                    if (opens ? close(open(arguments[2], O_RDONLY)) : stat(arguments[2], &status))
                        return 1;
                clock_gettime(CLOCK_MONOTONIC, &end);
                printf("%f", ((end.tv_sec - start.tv_sec) * 1e9 + end.tv_nsec - start.tv_nsec) / CALLS);
            }
            """;

    /** Makes the turn of one backend under one isolation. */
    private interface Contender {
        Race.Turn under(SandboxLauncher launcher, SandboxPolicy policy, String name) throws Exception;
    }

    private LandlockCosts() {}

    static void launch(Session session) throws Exception {
        Race race = race(session, (launcher, policy, name) -> timed(() -> launcher.start(policy, TRUE)));
        report(session, "landlock-launch", race.warmUp(session.seconds(4)).run(session.seconds(10)), Map.of());
    }

    static void exec(Session session) throws Exception {
        try (Held held = new Held()) {
            Race race = race(session, (launcher, policy, name) -> {
                SandboxProcess sandbox = held.add(
                        launcher.open(policy.toBuilder().stopWithCaller(true).build()));
                return timed(() -> sandbox.exec(TRUE));
            });
            report(session, "landlock-exec", race.warmUp(session.seconds(4)).run(session.seconds(5)), Map.of());
        }
    }

    static void pool(Session session) throws Exception {
        try (Held held = new Held()) {
            Map<String, SandboxPool> pools = new HashMap<>();
            Race race = race(session, (launcher, policy, name) -> {
                SandboxPool pool = held.add(launcher.prepare(policy, Launches.POOL_SIZE));
                pools.put(name, pool);
                return Launches.paced(() -> Processes.finish(pool.start(TRUE)));
            });
            Map<String, Series> results = race.warmUp(session.seconds(4)).run(session.seconds(15));
            Map<String, Map<String, Long>> counts = new HashMap<>();
            pools.forEach((name, pool) -> counts.put(name, Map.of("fallbacks", pool.misses())));
            report(session, "landlock-pool", results, counts);
        }
    }

    static void idle(Session session) throws Exception {
        for (SandboxLauncher launcher : session.launchers()) {
            Idle idle = new Idle();
            for (Isolation isolation : PEER_FIRST) {
                idle.hold(nameOf(launcher, isolation), launcher, isolation);
            }
            idle.report(session, "landlock-idle");
        }
    }

    static void compile(Session session) throws Exception {
        Path folder = folderWith(session, Jobs.source());
        Race race = besideOutside(session, folder, Jobs.GCC, LandlockCosts::timed);
        session.report("landlock-compile", Scale.TIME, race.run(session.seconds(35)));
    }

    static void hello(Session session) throws Exception {
        Race race = besideOutside(session, folderWith(session, HELLO), Jobs.GCC, LandlockCosts::timed);
        session.report(
                "landlock-hello", Scale.TIME, race.warmUp(session.seconds(1)).run(session.seconds(8)));
    }

    static void calls(Session session) throws Exception {
        Path folder = folderWith(session, LOOP);
        Processes.finish(new ProcessBuilder(Jobs.GCC).directory(folder.toFile()).start());
        for (String call : List.of("open", "stat")) {
            // The first path is the host's own. The supervisor leads the second to the prepared tree.
            for (String path : List.of("/usr/include/stdio.h", "/etc/passwd")) {
                Race race = besideOutside(session, folder, List.of(folder + "/job", call, path), LandlockCosts::told);
                session.report("landlock-calls, " + call + " " + path, Scale.CALL, race.run(session.seconds(3)));
            }
        }
    }

    private static Race race(Session session, Contender contender) throws Exception {
        Race race = new Race();
        for (SandboxLauncher launcher : session.launchers()) {
            for (Isolation isolation : PEER_FIRST) {
                String name = nameOf(launcher, isolation);
                SandboxPolicy policy =
                        SandboxPolicy.builder().isolation(isolation).build();
                race.add(name, contender.under(launcher, policy, name));
            }
        }
        return race;
    }

    /** Each backend's launches with namespaces are the peer of its launches with landlock. */
    private static void report(
            Session session, String measure, Map<String, Series> results, Map<String, Map<String, Long>> counts) {
        for (SandboxLauncher launcher : session.launchers()) {
            Map<String, Series> pair = new LinkedHashMap<>(results);
            pair.keySet()
                    .retainAll(PEER_FIRST.stream()
                            .map(isolation -> nameOf(launcher, isolation))
                            .toList());
            session.report(measure, Scale.TIME, pair, counts);
        }
    }

    private static Race besideOutside(
            Session session, Path folder, List<String> command, Function<Callable<Process>, Race.Turn> turn) {
        SandboxPolicy policy = SandboxPolicy.builder()
                .isolation(Isolation.landlock())
                .writable(folder)
                .directory(folder.toString())
                .build();
        Race race =
                new Race().add("outside", turn.apply(new ProcessBuilder(command).directory(folder.toFile())::start));
        for (SandboxLauncher launcher : session.launchers()) {
            race.add(
                    nameOf(launcher, Isolation.landlock()),
                    turn.apply(() -> launcher.start(policy, Command.of(command))));
        }
        return race;
    }

    private static Race.Turn timed(Callable<Process> start) {
        return samples -> samples.add(Race.millis(() -> Processes.finish(start.call())));
    }

    /** The program times itself, so its launch is left out. */
    private static Race.Turn told(Callable<Process> start) {
        return samples -> {
            Process process = start.call();
            String figure = new String(process.getInputStream().readAllBytes(), UTF_8);
            Processes.finish(process);
            samples.add(Double.parseDouble(figure));
        };
    }

    /** Anyone may write there, since root's command is another user. */
    private static Path folderWith(Session session, String source) throws IOException {
        Path folder = Files.createTempDirectory(session.scratch(), "job");
        Files.writeString(folder.resolve("job.c"), source);
        return Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
    }

    static String nameOf(SandboxLauncher launcher, Isolation isolation) {
        return Session.nameOf(launcher) + ", " + isolation;
    }
}
