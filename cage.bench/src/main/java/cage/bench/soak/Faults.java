package cage.bench.soak;

import cage.api.Cage;
import cage.bench.support.Processes;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** The fault test of docs/soak.md, which runs under inject-fault.c. Arguments: short or full, the backends. */
public final class Faults {
    private static final int FAIL = -1;
    private static final int KILL_ITSELF = 0;
    private static final Path ORDER = Path.of("order");
    private static final Path HIT = Path.of("hit");
    private static final int MOST_DESCRIPTORS = 40;

    /** Gives the order for one call, and launches. Returns how the launch ended. */
    private interface Trial {
        String run(int call) throws Exception;
    }

    private final Findings findings;
    private final String backend;
    private final String subject;
    private final boolean full;
    private final Witness.Route route;
    private final Witness witness;

    private Faults(Findings findings, String backend, boolean full, Witness.Route route) throws Exception {
        this.findings = findings;
        this.backend = backend;
        subject = backend + ", " + route.name().toLowerCase(Locale.ROOT).replace('_', ' ');
        this.full = full;
        this.route = route;
        witness = new Witness(Cage.launcher(backend), route);
    }

    public static void main(String[] arguments) throws Exception {
        Findings findings = new Findings();
        for (String backend : arguments[1].split(",", -1)) {
            for (Witness.Route route : Witness.Route.all()) {
                new Faults(findings, backend, arguments[0].equals("full"), route).run();
            }
        }
        findings.exit();
    }

    private void run() throws Exception {
        int stride = full ? 1 : 71;
        // A supervisor goes on making calls for as long as its command does.
        int killStride = full || !Processes.underLandlock() ? stride : 4 * stride;
        JvmResources base = JvmResources.take();
        atEachCall("a call fails", stride, call -> {
            order(call, FAIL);
            return witness.launch(false);
        });
        atEachCall("the process is killed", killStride, call -> {
            order(call, KILL_ITSELF);
            return witness.launch(true);
        });
        if (backend.equals("helper")
                && route != Witness.Route.TERMINAL_AND_COPY_ON_WRITE
                && route != Witness.Route.TERMINAL) {
            atEachCall("the helper is killed", killStride, call -> {
                order(call, Relatives.helper().orElseThrow().pid());
                return witness.launch(false);
            });
        }
        if (route == Witness.Route.PLAIN) {
            // A JVM takes many of the init's calls to die, and a second to start.
            atEachCall("the JVM is killed", full ? 11 : 199, this::killCaller);
        }
        if (full || route == Witness.Route.PLAIN) {
            exhaustDescriptors();
        }
        // Failures load classes and start threads that a good launch never needs, so only these are compared.
        findings.expectNoGrowth(
                subject,
                new JvmResources(
                        base.descriptors(), Integer.MAX_VALUE, base.mounts(), Integer.MAX_VALUE, Integer.MAX_VALUE));
        witness.close();
    }

    /** Goes on until a launch ends before the call is reached. */
    private void atEachCall(String fault, int stride, Trial trial) throws Exception {
        Map<String, Integer> endings = new TreeMap<>();
        for (int call = 1; ; call += stride) {
            int chosen = call;
            String what = subject + ", " + fault + " at call " + call;
            findings.attempt(what, () -> {
                try {
                    endings.merge(trial.run(chosen), 1, Integer::sum);
                } catch (IllegalStateException e) {
                    throw new IOException("system call " + Files.readString(HIT) + ": " + e.getMessage(), e);
                }
            });
            findings.expectNoSurvivor(what, () -> {});
            findings.expectNoPrivateFolder(what);
            findings.attempt(what + ", the next launch", witness::launchUndisturbed);
            if (!Files.deleteIfExists(HIT)) {
                if (call == 1) {
                    findings.add(what + ": the fault was never injected");
                }
                break;
            }
        }
        show(fault, endings);
    }

    private String killCaller(int call) throws Exception {
        Process caller = Processes.java("-XX:TieredStopAtLevel=1", Witness.class.getName(), backend)
                .start();
        order(call, caller.pid());
        caller.getOutputStream().close();
        int status = caller.waitFor();
        caller.destroy();
        Findings.expect(status == 0 || status == 137, status);
        return status == 0 ? "ran" : "killed";
    }

    /** Takes every descriptor that this JVM may have, and gives them back one at a time. */
    private void exhaustDescriptors() throws Exception {
        Map<String, Integer> endings = new TreeMap<>();
        Deque<Closeable> taken = new ArrayDeque<>();
        try {
            while (true) {
                taken.push(new FileInputStream("/dev/null"));
            }
        } catch (IOException exhausted) {
            for (int free = 0; free < MOST_DESCRIPTORS; free++) {
                findings.attempt(
                        subject + ", " + free + " free descriptors",
                        () -> endings.merge(witness.launchInAShortage(), 1, Integer::sum));
                taken.pop().close();
            }
        } finally {
            for (Closeable file : taken) {
                file.close();
            }
        }
        findings.expectNoSurvivor(subject + ", few descriptors", () -> {});
        findings.expectNoPrivateFolder(subject + ", few descriptors");
        findings.attempt(subject + ", the launch after few descriptors", witness::launchUndisturbed);
        show("descriptors run out", endings);
    }

    private void order(int call, long victim) throws IOException {
        // Until they wait for a command, these sandboxes are set up like a plain one.
        // Under landlock the init loads no filter, which is how the tracer finds that point.
        boolean late = !Processes.underLandlock() && (route == Witness.Route.POOL || route == Witness.Route.EXEC);
        Files.writeString(ORDER, call + " " + victim + (late ? " 1" : " 0"));
    }

    private void show(String fault, Map<String, Integer> endings) throws IOException {
        System.out.println("uid " + Processes.uid() + ", " + subject + ", " + fault + ":");
        endings.forEach((ending, count) -> System.out.printf(Locale.ROOT, "%6d  %s%n", count, ending));
    }
}
