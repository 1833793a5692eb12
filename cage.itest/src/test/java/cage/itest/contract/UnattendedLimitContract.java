package cage.itest.contract;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.Test;

/** The supervisor enforces the limits, so they hold whatever becomes of the JVM. */
public class UnattendedLimitContract extends ControlBase {
    private static final List<Excess> EXCESSES = List.of(
            new Excess("cpu-time", "300ms", "while :; do :; done"),
            new Excess("memory", "32M", "/probe heap 128 1 stay"),
            new Excess("max-output", "1M", "yes"));

    private record Excess(String option, String limit, String script) {}

    @Test
    public void limitsHoldWhileTheJvmAndItsHelperAreStopped() throws Exception {
        OtherJvm caller = otherJvm();
        Map<String, Long> sandboxes = startOneForEachLimit(caller);

        HostProcesses.signal("STOP", caller.process().pid());
        for (long helper : HostProcesses.below(caller.process().pid())) {
            HostProcesses.signal("STOP", helper);
        }

        assertEachEndsAtItsLimit(sandboxes);
    }

    @Test
    public void limitsHoldWhenTheJvmIsGone() throws Exception {
        OtherJvm caller = otherJvm();
        Map<String, Long> sandboxes = startOneForEachLimit(caller);

        caller.kill();

        assertEachEndsAtItsLimit(sandboxes);
    }

    @Test
    public void aTimeoutHoldsThroughCtrlZ() throws Exception {
        // timeout gives the JVM a process group as a shell would. The kernel drops SIGTSTP to a group that is orphaned.
        OtherJvm caller = otherJvm(assumeProgram("timeout").toString(), "300");
        caller.pidFrom("start", nameKilledAfterwards(), "true");
        caller.ask("set", "timeout", Run.scaled(Duration.ofMillis(1500)).toMillis() + "ms");
        caller.ask("set", "grace", "100ms");
        long withInit = HostProcesses.below(caller.pidFrom("start", nameKilledAfterwards(), "exec sleep 300"))
                .get(0);
        caller.ask("set", "no-pid-namespace", "true");
        List<Long> commands = List.of(withInit, caller.pidFrom("start", nameKilledAfterwards(), "exec sleep 300"));

        HostProcesses.signal("TSTP", -caller.process().pid());

        eventually(() -> assertThat(commands).allMatch(HostProcesses::isStopped));
        eventually(() -> assertThat(commands).noneMatch(HostProcesses::isRunning));
        assertThat(HostProcesses.below(caller.process().pid())).anyMatch(HostProcesses::isStopped);
    }

    /** Each goes past its limit once it gets SIGTERM, except the one that ignores it and waits for its timeout. */
    private Map<String, Long> startOneForEachLimit(OtherJvm caller) throws Exception {
        Map<String, Long> sandboxes = new HashMap<>();
        caller.ask("set", "ro", Probes.compile("use-memory") + ":/probe");
        for (Excess excess : EXCESSES) {
            caller.ask("set", excess.option(), excess.limit());
            start(caller, "trap '" + excess.script() + "' TERM", sandboxes);
            caller.ask("set", excess.option(), excess.option().equals("cpu-time") ? "5m" : "1000G");
        }
        caller.ask("set", "timeout", Run.scaled(Duration.ofMillis(1500)).toMillis() + "ms");
        caller.ask("set", "grace", "100ms");
        start(caller, "trap '' TERM", sandboxes);
        return sandboxes;
    }

    private void start(OtherJvm caller, String trap, Map<String, Long> sandboxes) throws Exception {
        String name = nameKilledAfterwards();
        long pid = caller.pidFrom("start", name, trap + "; sleep 300 & wait; wait");
        eventually(() -> assertThat(HostProcesses.below(pid)).hasSize(2));
        sandboxes.put(name, pid);
    }

    private void assertEachEndsAtItsLimit(Map<String, Long> sandboxes) throws Exception {
        assertThat(sandboxes.values()).allMatch(HostProcesses::isRunning);
        for (String name : sandboxes.keySet()) {
            directory().terminate(name);
        }
        eventually(() -> assertThat(sandboxes.values()).noneMatch(HostProcesses::isRunning));
    }
}
