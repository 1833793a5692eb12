package cage.bench.measure;

import cage.api.Cage;
import cage.api.Command;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.bench.measure.Session.Scale;
import cage.bench.support.Processes;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** Measures whether a workspace's costs follow what changed, and not the size of the checkout or the length of its past. */
final class WorkspaceCosts {
    private static final Command TRUE = Command.of(Processes.TRUE);

    private final Session session;
    private final SandboxLauncher first;
    private final Checkout small;
    private final Checkout large;

    private WorkspaceCosts(Session session) throws IOException, InterruptedException {
        this.session = session;
        first = session.launchers().get(0);
        small = Checkout.make(session.scratch(), scaled(10_000));
        large = Checkout.make(session.scratch(), scaled(100_000));
    }

    static void measure(Session session) throws Exception {
        WorkspaceCosts costs = new WorkspaceCosts(session);
        for (SandboxLauncher launcher : session.launchers()) {
            costs.starts(launcher);
        }
        Map<String, Series> checkpoints = costs.steps();
        costs.longPast();
        costs.manyChanges();
        for (Checkout checkout : List.of(costs.small, costs.large)) {
            costs.peers(checkout, Objects.requireNonNull(checkpoints.get(checkout.name())));
        }
    }

    private void starts(SandboxLauncher launcher) throws Exception {
        Race fresh = new Race();
        Race continued = new Race();
        Map<Checkout, SandboxPolicy> edited = new LinkedHashMap<>();
        for (Checkout checkout : List.of(small, large)) {
            fresh.add(checkout.name(), samples -> {
                SandboxPolicy policy = BusyWorkspace.newPolicy(checkout);
                samples.add(Race.millis(() -> Processes.finish(launcher.start(policy, TRUE))));
                discard(policy);
            });
            SandboxPolicy policy = BusyWorkspace.newPolicy(checkout);
            edited.put(checkout, policy);
            Processes.finish(launcher.start(policy, Command.of("sh", "-ec", Checkout.EDIT)));
            continued.timing(checkout.name(), () -> Processes.finish(launcher.start(policy, TRUE)));
        }
        report("new, " + Session.nameOf(launcher), fresh);
        report("continued, " + Session.nameOf(launcher), continued);
        for (SandboxPolicy policy : edited.values()) {
            discard(policy);
        }
    }

    /** Returns the times of the checkpoints. */
    private Map<String, Series> steps() throws Exception {
        try (BusyWorkspace inSmall = new BusyWorkspace(first, small);
                BusyWorkspace inLarge = new BusyWorkspace(first, large)) {
            inSmall.step(Checkout.EDIT);
            inLarge.step(Checkout.EDIT);
            report("list", bySize(inSmall::timeList, inLarge::timeList));
            Map<String, Series> times = report("checkpoint", bySize(inSmall::timeCheckpoint, inLarge::timeCheckpoint));
            report("rollback", bySize(inSmall::timeRollback, inLarge::timeRollback));
            return times;
        }
    }

    private void longPast() throws Exception {
        int past = scaled(1000);
        try (BusyWorkspace young = new BusyWorkspace(first, small);
                BusyWorkspace old = new BusyWorkspace(first, small)) {
            for (int i = 1; i < past; i++) {
                old.step(Checkout.EDIT);
                old.checkpoint();
            }
            report(
                    "checkpoint, late",
                    new Race()
                            .add("the first", young::timeFirstCheckpoint)
                            .add(String.format(Locale.ROOT, "the %,dth on", past), old::timeCheckpoint));
        }
    }

    private void manyChanges() throws Exception {
        int files = scaled(20_000);
        try (BusyWorkspace empty = new BusyWorkspace(first, small);
                BusyWorkspace full = new BusyWorkspace(first, small)) {
            full.step("for d in $(seq " + files / 100 + "); do mkdir -p out/$d;"
                    + " for f in $(seq 100); do echo $d $f >out/$d/$f; done; done");
            full.checkpoint();
            report(
                    "checkpoint, full",
                    new Race()
                            .add("no other change", empty::timeCheckpoint)
                            .add(String.format(Locale.ROOT, "%,d others", files), full::timeCheckpoint));
        }
    }

    /** What one would do without a workspace. Neither waits for the disk, as a checkpoint does. */
    private void peers(Checkout checkout, Series checkpoint) throws Exception {
        String copy = checkout.folder() + ".copy";
        Race stash = new Race().add("git stash", samples -> {
            checkout.run("sh", "-ec", Checkout.EDIT);
            samples.add(Race.millis(() -> checkout.run("git", "stash", "--quiet")));
        });
        Race copying = new Race().add("cp -a", samples -> {
            samples.add(Race.millis(() -> checkout.run("cp", "-a", ".", copy)));
            checkout.run("rm", "-rf", copy);
        });
        Map<String, Series> times = new LinkedHashMap<>(Map.of("a checkpoint", checkpoint));
        times.putAll(stash.warmUp(session.seconds(1)).run(session.seconds(3)));
        times.putAll(copying.run(session.seconds(3)));
        session.report("workspace, " + checkout.name(), Scale.TIME, times);
    }

    private Race bySize(Race.Turn inSmall, Race.Turn inLarge) {
        return new Race().add(small.name(), inSmall).add(large.name(), inLarge);
    }

    private Map<String, Series> report(String what, Race race) throws Exception {
        Map<String, Series> times = race.warmUp(session.seconds(1)).run(session.seconds(4));
        session.report("workspace " + what, Scale.TIME, times);
        return times;
    }

    private int scaled(int full) {
        return session.quick() ? full / 20 : full;
    }

    private static void discard(SandboxPolicy policy) throws IOException {
        Cage.changeStore().open(policy.keepChanges().orElseThrow()).discard();
    }
}
