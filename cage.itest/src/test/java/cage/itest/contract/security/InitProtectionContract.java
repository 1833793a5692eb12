package cage.itest.contract.security;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Limit;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.SyscallGroup;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.Test;

/** The init enforces the limits, so the command must have no hold on it. The control is a child of the command. */
public class InitProtectionContract extends ConfinementBase {
    private static final List<String> READING =
            List.of("trace", "read-memory", "open-memory", "read-environment", "follow-root", "take-descriptor");
    private static final List<String> CHANGING = List.of("limit", "renice", "idle-io", "idle-cpu", "pin");

    @Test
    public void noSignalStopsOrEndsTheInit() throws Exception {
        String script = "for signal in $(seq 64); do kill -$signal $PPID; done; sleep 30 & kill -STOP $!;"
                + " until grep -q 'State:.[Tt]' /proc/$!/status; do sleep 0.01; done; grep -c stopped /proc/$PPID/status; exit 7";
        RunResult result = launcher.run(SandboxPolicy.defaults(), Command.of("sh", "-c", script));

        // Under Landlock isolation the init is hidden, and no file opens unless it runs.
        assertThat(result.stdoutText()).isEqualTo(Run.isLandlock() ? "" : "0\n");
        assertThat(result.outcome().exitCode()).hasValue(7);
    }

    @Test
    public void aTimeoutHoldsAgainstACommandThatStopsAllItCan() throws Exception {
        SandboxPolicy policy = policy().timeout(Run.scaled(Duration.ofMillis(200)))
                .grace(Duration.ofMillis(50))
                .build();
        Command command =
                Command.of("sh", "-c", Run.isLandlock() ? "kill -STOP $PPID $$" : "test $$ = 2 && kill -STOP 1 $$");

        assertThat(launcher.run(policy, command).outcome().limit()).hasValue(Limit.TIMEOUT);
    }

    @Test
    @NeedsNamespaces("Landlock isolation allows no group of system calls")
    public void evenADebuggerCannotTraceOrReadTheInit() throws Exception {
        assertOnlyAChildIsOpenTo(READING, policy().allowSyscalls(SyscallGroup.DEBUG), "process ");
    }

    @Test
    public void theInitsLimitsAndSchedulingCannotBeChanged() throws Exception {
        assertOnlyAChildIsOpenTo(CHANGING, policy(), "process ");
        if (!Run.isLandlock()) {
            assertOnlyAChildIsOpenTo(CHANGING, policy().user(0, 0), "process ");
        }
    }

    @Test
    @NeedsNamespaces("Landlock isolation allows no group of system calls")
    public void theCapabilitiesOfANestedNamespaceDoNotHelp() throws Exception {
        SandboxPolicy.Builder wide = policy().allowSyscalls(SyscallGroup.NAMESPACES, SyscallGroup.DEBUG);

        assertOnlyAChildIsOpenTo(READING, wide, "process nested ");
        assertOnlyAChildIsOpenTo(CHANGING, wide, "process nested ");
        assertOnlyAChildIsOpenTo(List.of("oom-first"), wide, "process ");
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses pidNamespace(false)")
    public void withoutAPidNamespaceTheLimitsOfOthersAreSafe() throws Exception {
        SandboxProcess other =
                closing(launcher.start(policy().pidNamespace(false).build(), Command.of("sleep", "60")));
        Path limits = Path.of("/proc/" + other.pid() + "/limits");
        String before = Files.readString(limits);

        inside(policy().pidNamespace(false), "process limit " + other.pid());

        assertThat(limits).hasContent(before);
        assertThat(inside(policy(), "process limit")).isEqualTo(DONE);
    }

    /** With no descriptors allowed, {@code poll} fails. Only the caller can do that to the init. */
    @Test
    public void anInitWhoseLoopFailsEndsTheSandbox() throws Exception {
        Command deaf = Command.of("sh", "-c", "trap '' TERM; echo ready; exec sleep 300");
        SandboxProcess sandbox = closing(launcher.start(SandboxPolicy.defaults(), deaf));
        assertThat(sandbox.inputReader().readLine()).isEqualTo("ready");
        List<ProcessHandle> inside = sandbox.descendants().toList();

        assumeTheHostAllows("process limit " + sandbox.pid());
        sandbox.terminate();

        assertThat(sandbox.await(Run.scaled(Duration.ofSeconds(10)))).isPresent();
        assertThat(inside).isNotEmpty().noneMatch(ProcessHandle::isAlive);
    }

    private void assertOnlyAChildIsOpenTo(List<String> actions, SandboxPolicy.Builder policy, String probe)
            throws Exception {
        for (String action : actions) {
            assertThat(inside(policy, probe + action))
                    .as("%s on a child", action)
                    .isEqualTo(DONE);
            assertThat(inside(policy, probe + action + (Run.isLandlock() ? " parent" : " 1")))
                    .as("%s on the init", action)
                    .isIn(Run.isLandlock() ? List.of("EPERM", "ESRCH") : List.of("EPERM", "EACCES", "ENOENT"));
        }
    }
}
