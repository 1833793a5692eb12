package cage.bench.measure;

import cage.api.Command;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.SyscallGroup;
import cage.bench.measure.Session.Scale;
import cage.bench.support.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Measures what limits cost where there is no cgroup, so that the init keeps them. */
final class LimitCosts {
    private static final int SANDBOXES = 100;
    private static final int TURNS = 3;
    private static final SandboxPolicy LIMITED = SandboxPolicy.builder()
            .memory(256 << 20)
            .cpuTime(Duration.ofMinutes(1))
            .processes(64)
            .stopWithCaller(true)
            .build();

    private LimitCosts() {}

    static void idle(Session session) throws Exception {
        Map<String, Series> shares = new LinkedHashMap<>();
        SandboxPolicy untraced =
                LIMITED.toBuilder().allowSyscalls(SyscallGroup.DEBUG).build();
        shares.put("untraced", shareOfACore(session, session.launchers().get(0), untraced));
        for (SandboxLauncher launcher : session.launchers()) {
            shares.put(Session.nameOf(launcher), shareOfACore(session, launcher, LIMITED));
        }
        session.report("idle-cpu", Scale.CORE, shares);
    }

    static void launch(Session session) throws Exception {
        race(session, "limited-launch", Command.of(Processes.TRUE));
    }

    /** The worst case for tracing: nothing but starts and ends. */
    static void forks(Session session) throws Exception {
        race(session, "limited-forks", Command.of("sh", "-c", "for i in $(seq 200); do /bin/true; done"));
    }

    private static void race(Session session, String measure, Command command) throws Exception {
        SandboxLauncher first = session.launchers().get(0);
        Race race =
                new Race().timing("no limits", () -> Processes.finish(first.start(SandboxPolicy.defaults(), command)));
        for (SandboxLauncher launcher : session.launchers()) {
            race.timing(Session.nameOf(launcher), () -> Processes.finish(launcher.start(LIMITED, command)));
        }
        session.report(measure, Scale.TIME, race.warmUp(session.seconds(1)).run(session.seconds(8)));
    }

    private static Series shareOfACore(Session session, SandboxLauncher launcher, SandboxPolicy policy)
            throws Exception {
        List<SandboxProcess> sandboxes = new ArrayList<>();
        try {
            for (int i = 0; i < SANDBOXES; i++) {
                sandboxes.add(launcher.start(policy, Command.of("sleep", "3600")));
            }
            Thread.sleep(1000);
            Series percent = new Series();
            // An idle init wakes once a second, so a turn is a whole number of them.
            long millis = session.quick() ? 1000 : 3000;
            for (int turn = 0; turn < TURNS; turn++) {
                long before = nanosRun(sandboxes);
                double elapsed = Race.millis(() -> Thread.sleep(millis));
                percent.add((double) (nanosRun(sandboxes) - before) / elapsed / 1e4);
            }
            return percent;
        } finally {
            for (SandboxProcess sandbox : sandboxes) {
                sandbox.close();
            }
        }
    }

    private static long nanosRun(List<SandboxProcess> sandboxes) throws IOException {
        long total = 0;
        for (SandboxProcess sandbox : sandboxes) {
            total += Long.parseLong(Files.readString(Path.of("/proc/" + sandbox.pid(), "schedstat"))
                    .split(" ", 2)[0]);
        }
        return total;
    }
}
