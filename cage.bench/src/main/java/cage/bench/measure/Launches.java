package cage.bench.measure;

import cage.api.Command;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.bench.measure.Session.Scale;
import cage.bench.support.Action;
import cage.bench.support.Bubblewrap;
import cage.bench.support.Held;
import cage.bench.support.Parallel;
import cage.bench.support.Processes;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;

/** Measures of starting /bin/true and waiting for it. */
final class Launches {
    static final int POOL_SIZE = 4;

    private static final Command TRUE = Command.of(Processes.TRUE);
    private static final ProcessBuilder BARE = new ProcessBuilder(Processes.TRUE);
    private static final long POOL_PERIOD_NANOS = TimeUnit.SECONDS.toNanos(1) / 50;
    private static final int LAUNCHES_IN_A_TURN = 25;
    private static final int THREADS = 2;

    /** Code that runs once a launch needs about a thousand launches to leave the interpreter, on both sides. */
    private static final int WARM_UP_SECONDS = 8;

    private Launches() {}

    static void launch(Session session) throws Exception {
        Race race = new Race().timing(Bubblewrap.NAME, bubblewrap(session)).timing(Session.BARE, Launches::bare);
        for (SandboxLauncher launcher : session.launchers()) {
            race.timing(Session.nameOf(launcher), () -> Processes.launchTrue(launcher));
        }
        session.report("launch", Scale.SPEED, race.warmUp(session.seconds(1)).run(session.seconds(10)));
    }

    static void exec(Session session) throws Exception {
        try (Held held = new Held()) {
            Race race = new Race().timing(Session.BARE, Launches::bare);
            for (SandboxLauncher launcher : session.launchers()) {
                SandboxProcess sandbox = held.add(launcher.open(
                        SandboxPolicy.builder().stopWithCaller(true).build()));
                race.timing(Session.nameOf(launcher), () -> Processes.finish(sandbox.exec(TRUE)));
            }
            session.report(
                    "exec",
                    Scale.SPEED,
                    race.warmUp(session.seconds(WARM_UP_SECONDS)).run(session.seconds(5)));
        }
    }

    static void throughput(Session session) throws Exception {
        Duration turn = session.seconds(1);
        Race race = new Race().add(Bubblewrap.NAME, flatOut(turn, bubblewrap(session)));
        for (SandboxLauncher launcher : session.launchers()) {
            race.add(Session.nameOf(launcher), flatOut(turn, () -> Processes.launchTrue(launcher)));
        }
        session.report("throughput", Scale.LAUNCHES, race.run(session.seconds(24)));
    }

    static void pool(Session session) throws Exception {
        pooled(session, "pool", Scale.SPEED, Launches::paced, session.seconds(15));
    }

    static void poolThroughput(Session session) throws Exception {
        Duration turn = session.seconds(1);
        pooled(session, "pool-throughput", Scale.LAUNCHES, launch -> flatOut(turn, launch), session.seconds(5));
    }

    private static void pooled(
            Session session, String measure, Scale scale, Function<Action, Race.Turn> pace, Duration time)
            throws Exception {
        try (Held held = new Held()) {
            Race race = new Race().add(Session.BARE, pace.apply(Launches::bare));
            Map<String, Supplier<Map<String, Long>>> counters = new HashMap<>();
            for (SandboxLauncher launcher : session.launchers()) {
                try (SandboxPool warm = launcher.prepare(SandboxPolicy.defaults(), POOL_SIZE)) {
                    new Race()
                            .timing("pool", () -> Processes.finish(warm.start(TRUE)))
                            .timing(Session.BARE, Launches::bare)
                            .warmUp(session.seconds(WARM_UP_SECONDS));
                }
                SandboxPool pool = held.add(launcher.prepare(SandboxPolicy.defaults(), POOL_SIZE));
                LongAdder launches = new LongAdder();
                race.add(Session.nameOf(launcher), pace.apply(() -> {
                    Processes.finish(pool.start(TRUE));
                    launches.increment();
                }));
                counters.put(
                        Session.nameOf(launcher), () -> Map.of("launches", launches.sum(), "fallbacks", pool.misses()));
            }
            Map<String, Series> results = race.run(time);
            Map<String, Map<String, Long>> counts = new HashMap<>();
            counters.forEach((name, counter) -> counts.put(name, counter.get()));
            session.report(measure, scale, results, counts);
        }
    }

    private static void bare() throws IOException, InterruptedException {
        Processes.finish(BARE.start());
    }

    private static Action bubblewrap(Session session) throws IOException, InterruptedException {
        ProcessBuilder builder = session.bubblewrap().command(Processes.TRUE);
        return () -> Processes.finish(builder.start());
    }

    /** Launches on a fixed schedule, so a slow launch gives the pool no extra time to refill. */
    static Race.Turn paced(Action launch) {
        return samples -> {
            long due = System.nanoTime();
            for (int i = 0; i < LAUNCHES_IN_A_TURN; i++) {
                due += POOL_PERIOD_NANOS;
                TimeUnit.NANOSECONDS.sleep(due - System.nanoTime());
                samples.add(Race.millis(launch));
            }
        };
    }

    private static Race.Turn flatOut(Duration time, Action launch) {
        return samples -> {
            long start = System.nanoTime();
            LongAdder launches = new LongAdder();
            Parallel.run(THREADS, () -> {
                while (System.nanoTime() - start < time.toNanos()) {
                    launch.run();
                    launches.increment();
                }
            });
            samples.add(launches.sum() * 1e9 / (System.nanoTime() - start));
        };
    }
}
