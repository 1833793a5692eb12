package cage.bench.measure;

import cage.api.Command;
import cage.api.Isolation;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.bench.measure.Session.Scale;
import cage.bench.support.Bubblewrap;
import cage.bench.support.Processes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;

/** Measures what a sandbox costs while its command sleeps. */
final class Idle {
    private static final int SANDBOXES = 50;

    private final Map<String, Series> sizes = new LinkedHashMap<>();
    private final Map<String, Map<String, Long>> counts = new HashMap<>();

    static void measure(Session session) throws Exception {
        Idle idle = new Idle();
        ProcessBuilder bubblewrap = session.bubblewrap().tiedCommand("sleep", "3600");
        idle.hold(Bubblewrap.NAME, bubblewrap::start, false);
        for (SandboxLauncher launcher : session.launchers()) {
            idle.hold(Session.nameOf(launcher), launcher, Isolation.namespaces());
        }
        idle.report(session, "idle");
    }

    void hold(String name, SandboxLauncher launcher, Isolation isolation) throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder()
                .isolation(isolation)
                .stopWithCaller(true)
                .build();
        hold(name, () -> launcher.start(policy, Command.of("sleep", "3600")), isolation.equals(Isolation.landlock()));
    }

    /** The first that was held is the peer of the others. */
    void report(Session session, String measure) {
        session.report(measure, Scale.MEMORY, sizes, counts);
    }

    private void hold(String name, Callable<Process> start, boolean hasWarden) throws Exception {
        List<Process> sandboxes = new ArrayList<>();
        List<List<ProcessHandle>> overheads = new ArrayList<>();
        try {
            Set<Thread> before = Thread.getAllStackTraces().keySet();
            for (int i = 0; i < SANDBOXES; i++) {
                sandboxes.add(start.call());
            }
            for (Process sandbox : sandboxes) {
                List<ProcessHandle> overhead = besideTheCommand(sandbox);
                if (hasWarden) {
                    overhead.add(sandbox.toHandle().parent().orElseThrow());
                }
                overheads.add(overhead);
            }
            long threads = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> !before.contains(thread))
                    .count();
            Series kilobytes = new Series();
            long processes = 0;
            for (List<ProcessHandle> overhead : overheads) {
                long sum = 0;
                for (ProcessHandle process : overhead) {
                    sum += Processes.figure(process.pid(), "smaps_rollup", "Pss");
                }
                kilobytes.add((double) sum);
                processes += overhead.size();
            }
            sizes.put(name, kilobytes);
            counts.put(name, Map.of("sandboxes", (long) SANDBOXES, "processes", processes, "threads", threads));
        } finally {
            for (Process sandbox : sandboxes) {
                sandbox.destroyForcibly().waitFor();
            }
        }
    }

    /** Waits until the command runs, and returns the sandbox's other processes. */
    private static List<ProcessHandle> besideTheCommand(Process sandbox) throws IOException, InterruptedException {
        while (sandbox.isAlive()) {
            List<ProcessHandle> tree = new ArrayList<>(sandbox.descendants().toList());
            if (tree.removeIf(process -> process.info().command().orElse("").endsWith("/sleep"))) {
                tree.add(sandbox.toHandle());
                return tree;
            }
            Thread.sleep(5);
        }
        throw new IOException("sleep ended with status " + sandbox.exitValue());
    }
}
