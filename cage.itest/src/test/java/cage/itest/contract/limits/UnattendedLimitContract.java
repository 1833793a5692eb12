package cage.itest.contract.limits;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.control.ControlBase;
import cage.itest.control.Pids;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.Test;

/** The supervisor enforces the limits, so they hold whatever becomes of the JVM. */
public class UnattendedLimitContract extends ControlBase {
    /** It runs while a test is still stopping or killing the JVM, which must be done first. */
    private static final String TIMEOUT = Run.scaled(Duration.ofSeconds(4)).toMillis() + "ms";

    private static final List<Excess> EXCESSES = List.of(
            new Excess("cpu-time", Run.scaled(Duration.ofMillis(300)).toMillis() + "ms", "while :; do :; done"),
            new Excess("memory", "32M", "$PROBE heap 128 1 stay"),
            new Excess("max-output", "1M", "yes"));

    private record Excess(String option, String limit, String script) {}

    @Test
    public void limitsHoldWhileTheJvmAndItsHelperAreStopped() throws Exception {
        Caller caller = otherJvm();
        Map<String, Long> sandboxes = startOneForEachLimit(caller);

        Pids.signal("STOP", caller.process().pid());
        for (long helper : Pids.helpersOf(caller)) {
            Pids.signal("STOP", helper);
        }

        assertEachEndsAtItsLimit(sandboxes);
    }

    @Test
    public void limitsHoldWhenTheJvmIsGone() throws Exception {
        Caller caller = otherJvm();
        Map<String, Long> sandboxes = startOneForEachLimit(caller);

        kill(caller);

        assertEachEndsAtItsLimit(sandboxes);
    }

    @Test
    public void aTimeoutHoldsThroughCtrlZ() throws Exception {
        // timeout gives the JVM a process group as a shell would. The kernel drops SIGTSTP to a group that is orphaned.
        Caller caller = otherJvm(assumeProgram("timeout").toString(), "300");
        pidIn(caller.ask("start", nameKilledAfterwards(), "true"));
        caller.ask("set", "timeout", TIMEOUT);
        caller.ask("set", "grace", "100ms");
        long withInit = Pids.below(pidIn(caller.ask("start", nameKilledAfterwards(), "exec sleep 300")))
                .get(0);
        List<Long> commands = new ArrayList<>(List.of(withInit));
        if (!Run.isLandlock()) {
            caller.ask("set", "no-pid-namespace", "true");
            commands.add(pidIn(caller.ask("start", nameKilledAfterwards(), "exec sleep 300")));
        }

        Pids.signal("TSTP", -caller.process().pid());

        eventually(() -> assertThat(commands).allMatch(Pids::isStopped));
        eventually(() -> assertThat(commands).noneMatch(Pids::isRunning));
        assertThat(Pids.below(caller.process().pid())).anyMatch(Pids::isStopped);
    }

    /** Each goes past its limit once it gets SIGTERM, except the one that ignores it and waits for its timeout. */
    private Map<String, Long> startOneForEachLimit(Caller caller) throws Exception {
        Map<String, Long> sandboxes = new HashMap<>();
        Path probe = Probes.compile("use-memory");
        caller.ask("set", "ro", probe.toString());
        caller.ask("set", "env", "PROBE=" + probe);
        for (Excess excess : EXCESSES) {
            caller.ask("set", excess.option(), excess.limit());
            start(caller, "trap '" + excess.script() + "' TERM", sandboxes);
            caller.ask("set", excess.option(), excess.option().equals("cpu-time") ? "5m" : "1000G");
        }
        caller.ask("set", "timeout", TIMEOUT);
        caller.ask("set", "grace", "100ms");
        start(caller, "trap '' TERM", sandboxes);
        return sandboxes;
    }

    private void start(Caller caller, String trap, Map<String, Long> sandboxes) throws Exception {
        String name = nameKilledAfterwards();
        long pid = pidIn(caller.ask("start", name, trap + "; sleep 300 & wait; wait"));
        eventually(() -> assertThat(Pids.below(pid)).hasSize(2));
        sandboxes.put(name, pid);
    }

    private void assertEachEndsAtItsLimit(Map<String, Long> sandboxes) throws Exception {
        assertThat(sandboxes.values()).allMatch(Pids::isRunning);
        for (String name : sandboxes.keySet()) {
            directory().terminate(name);
        }
        eventually(() -> assertThat(sandboxes.values()).noneMatch(Pids::isRunning));
    }
}
