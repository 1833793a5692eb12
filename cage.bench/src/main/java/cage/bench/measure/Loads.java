package cage.bench.measure;

import cage.api.SandboxLauncher;
import cage.bench.measure.Session.Scale;
import cage.bench.support.Action;
import cage.bench.support.Held;
import cage.bench.support.Processes;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/** Measures of a caller that is large, or that has many sandboxes. */
final class Loads {
    private static final int MANY = 1000;
    private static final int FEW = 100;
    private static final int OPEN_FILES = 10_000;

    private Loads() {}

    static void heap(Session session) throws Exception {
        besidePlainJvm(session, "heap", "4 GiB heap", 0, "-Xms4g", "-Xmx4g", "-XX:+AlwaysPreTouch");
    }

    static void files(Session session) throws Exception {
        besidePlainJvm(session, "files", OPEN_FILES + " files", OPEN_FILES);
    }

    /** Sandboxes weigh on the whole machine, so the plain launches come before and after them. */
    static void live(Session session) throws Exception {
        int count = session.quick() ? MANY / 5 : MANY;
        for (SandboxLauncher launcher : session.launchers()) {
            Action launch = () -> Processes.launchTrue(launcher);
            Series plain = sample(launch, session.seconds(0.75));
            Series loaded;
            try (Held held = new Held()) {
                held.addSleepers(launcher, count);
                loaded = sample(launch, session.seconds(1.5));
            }
            Thread.sleep(session.seconds(1).toMillis()); // the kernel frees namespaces later, with no event to wait for
            plain.addAll(sample(launch, session.seconds(0.75)));
            String name = Session.nameOf(launcher);
            session.report("live", Scale.TIME, pair(name, plain, name + ", " + count + " live", loaded));
        }
    }

    static void ps(Session session) throws Exception {
        int few = session.quick() ? FEW / 5 : FEW;
        Map<SandboxLauncher, Series> before = new HashMap<>();
        SandboxLauncher starter = session.launchers().get(0);
        try (Held held = new Held()) {
            held.addSleepers(starter, few);
            for (SandboxLauncher launcher : session.launchers()) {
                before.put(launcher, listings(launcher, few, session.seconds(1)));
            }
            held.addSleepers(starter, 9 * few);
            for (SandboxLauncher launcher : session.launchers()) {
                String name = Session.nameOf(launcher) + ", ";
                Series many = listings(launcher, 10 * few, session.seconds(2));
                Series base = Objects.requireNonNull(before.get(launcher));
                session.report("ps", Scale.TIME, pair(name + few + " listed", base, name + 10 * few + " listed", many));
            }
        }
    }

    private static Series listings(SandboxLauncher launcher, int expected, Duration time) throws Exception {
        Action list = () -> {
            int found = launcher.directory().list().size();
            if (found != expected) {
                throw new IOException("listed " + found + " sandboxes, not " + expected + "; has this user others?");
            }
        };
        new Race().timing("ps", list).warmUp(time.dividedBy(2));
        return sample(list, time);
    }

    /** Two JVMs of the same age take turns, and each times its own launches. */
    private static void besidePlainJvm(Session session, String measure, String load, int files, String... options)
            throws Exception {
        try (LoadedJvm plain = new LoadedJvm(0);
                LoadedJvm loaded = new LoadedJvm(files, options)) {
            for (SandboxLauncher launcher : session.launchers()) {
                String name = Session.nameOf(launcher);
                Race race = new Race()
                        .add(name, samples -> samples.add(plain.launch(name)))
                        .add(name + ", " + load, samples -> samples.add(loaded.launch(name)));
                race.warmUp(Duration.ZERO); // one round, which loads the backend
                session.report(
                        measure, Scale.TIME, race.warmUp(session.seconds(2)).run(session.seconds(2)));
            }
        }
    }

    private static Series sample(Action action, Duration time) throws Exception {
        return new Race().timing("alone", action).run(time).values().iterator().next();
    }

    private static Map<String, Series> pair(String peerName, Series peer, String name, Series own) {
        Map<String, Series> pair = new LinkedHashMap<>();
        pair.put(peerName, peer);
        pair.put(name, own);
        return pair;
    }
}
