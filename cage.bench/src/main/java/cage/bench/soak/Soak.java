package cage.bench.soak;

import cage.api.Cage;
import cage.api.SandboxLauncher;
import cage.bench.support.Action;
import cage.bench.support.Held;
import cage.bench.support.Parallel;
import cage.bench.support.Processes;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** The soak test of docs/soak.md. Arguments: short or full, the backends. */
public final class Soak {
    private record Size(int phases, int launchesInAPhase, int held, int kills, int deaths) {}

    private static final Size FULL = new Size(10, 10_000, 2000, 1000, 100);
    private static final Size SHORT = new Size(2, 400, 100, 30, 2);
    private static final int THREADS = 8;
    private static final int LAUNCHES_FOR_A_COLLECTION = 100;

    private final Findings findings = new Findings();
    private final Size size;

    private Soak(Size size) {
        this.size = size;
    }

    public static void main(String[] arguments) throws Exception {
        Soak soak = new Soak(arguments[0].equals("short") ? SHORT : FULL);
        List<String> backends = List.of(arguments[1].split(",", -1));
        for (String backend : backends) {
            soak.wear(backend);
        }
        Endings.compare(backends, soak.size.kills(), soak.size.deaths(), soak.findings);
        soak.findings.exit();
    }

    /** The first phase sets the footprint that no later one may exceed. */
    private void wear(String backend) throws Exception {
        mix(backend);
        JvmResources base = JvmResources.take();
        show(backend, size.launchesInAPhase() + " launches", base);
        for (int phase = 2; phase <= size.phases(); phase++) {
            mix(backend);
            show(backend, phase * size.launchesInAPhase() + " launches", findings.expectNoGrowth(backend, base));
        }
        hold(backend);
        show(backend, size.held() + " held at once", findings.expectNoGrowth(backend, base));
    }

    private void mix(String backend) throws Exception {
        SandboxLauncher launcher = Cage.launcher(backend);
        int capped = size.launchesInAPhase() / 5;
        try (Scenarios scenarios = new Scenarios(launcher)) {
            pickAmong(backend, scenarios.all(), size.launchesInAPhase() - capped);
        }
        expectNothingLeft(backend, launcher);
        try (CappedScenarios scenarios = new CappedScenarios(launcher)) {
            pickAmong(backend + ", capped", scenarios.all(), capped);
            findings.attempt(backend + ", the cap", scenarios::expectTheCapHeld);
        }
        expectNothingLeft(backend + ", capped", launcher);
    }

    private void pickAmong(String what, List<Map.Entry<String, Action>> all, int count) throws Exception {
        AtomicInteger launches = new AtomicInteger();
        Parallel.run(THREADS, () -> {
            for (int n = launches.incrementAndGet(); n <= count; n = launches.incrementAndGet()) {
                Map.Entry<String, Action> scenario =
                        all.get(ThreadLocalRandom.current().nextInt(all.size()));
                findings.attempt(what + ", " + scenario.getKey(), scenario.getValue());
                if (n % LAUNCHES_FOR_A_COLLECTION == 0) {
                    System.gc();
                }
            }
        });
    }

    private void expectNothingLeft(String what, SandboxLauncher launcher) throws Exception {
        findings.expectNoSurvivor(what, System::gc);
        findings.expectNoPrivateFolder(what);
        findings.expectNoLoad(what, launcher);
    }

    private void hold(String backend) throws Exception {
        SandboxLauncher launcher = Cage.launcher(backend);
        try (Held held = new Held()) {
            Set<String> names = new HashSet<>();
            for (int i = 0; i < size.held(); i++) {
                findings.attempt(
                        backend + ", hold",
                        () -> names.add(held.add(Held.sleeper(launcher)).name()));
            }
            findings.attempt(backend + ", list", () -> {
                long listed = launcher.directory().list().stream()
                        .filter(info -> names.contains(info.name()))
                        .count();
                Findings.expect(listed == size.held(), listed + " listed");
            });
            findings.attempt(backend + ", release", held::close);
        }
        findings.expectNoSurvivor(backend + ", hold", () -> {});
        findings.expectNoLoad(backend + ", hold", launcher);
        findings.expectNoPrivateFolder(backend + ", hold");
    }

    private static void show(String backend, String after, JvmResources resources) throws IOException {
        System.out.println("uid " + Processes.uid() + ", " + backend + ", " + after + ": " + resources);
    }
}
