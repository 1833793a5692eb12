package cage.bench.measure;

import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.bench.measure.Session.Scale;
import cage.bench.support.Capped;
import cage.bench.support.Overlap;
import cage.bench.support.Parallel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicLong;

/** Ten times a ceiling's cap, asked for at once. Without the cap, the witness must see more. */
final class Burst {
    private static final int CAP = 8;
    private static final int JOBS = 10 * CAP;
    private static final double JOB_SECONDS = 0.1;

    private final SandboxLauncher launcher;
    private final Path folder;
    private final Map<String, Long> counts = new HashMap<>();

    private Burst(SandboxLauncher launcher, Path folder) {
        this.launcher = launcher;
        this.folder = folder;
    }

    static void measure(Session session) throws Exception {
        Path folder = session.scratch().resolve("burst");
        for (SandboxLauncher launcher : session.launchers()) {
            String name = Session.nameOf(launcher);
            Burst free = new Burst(launcher, folder);
            Burst capped = new Burst(launcher, folder);
            Map<String, Series> rates = new Race()
                    .add(name + ", no cap", free::take)
                    .add(name + ", cap " + CAP, samples -> {
                        try (Capped ceiling = new Capped(CAP, JOBS, folder)) {
                            capped.take(samples);
                        }
                    })
                    .run(session.seconds(15));
            session.report(
                    "burst",
                    Scale.LAUNCHES,
                    rates,
                    Map.of(name + ", no cap", free.counts, name + ", cap " + CAP, capped.counts));
        }
    }

    private void take(Series rates) throws Exception {
        Overlap witness = new Overlap(folder);
        CyclicBarrier together = new CyclicBarrier(JOBS);
        AtomicLong done = new AtomicLong();
        double millis = Race.millis(() -> Parallel.run(JOBS, () -> {
            String job = "job " + together.await();
            try {
                RunResult result = launcher.run(witness.policy(), witness.command(JOB_SECONDS, job));
                done.addAndGet(result.stdoutText().equals(job) ? 1 : 0);
            } catch (SandboxException e) {
                System.err.println(job + " is lost: " + e.getMessage());
            }
        }));
        rates.add(done.get() * 1000 / millis);
        counts.merge("jobs", (long) JOBS, Long::sum);
        counts.merge("lost", JOBS - done.get(), Long::sum);
        counts.merge("most live", (long) witness.highest(), Long::max);
    }
}
