package cage.itest.contract.processmodel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.time.Duration;
import java.util.List;
import org.junit.Test;

/** Without a PID namespace the command is the supervisor, and the stage stays as its parent. */
@NeedsNamespaces("Landlock isolation refuses pidNamespace(false)")
public class NoPidNamespaceContract extends ModelBase {
    @Test
    public void theCommandIsTheSupervisorAndSeesTheHostsProcesses() throws Exception {
        long jvm = HostProcess.jvm().pid();
        SandboxProcess process = start(NO_PID_NAMESPACE, sh("echo $$; cat /proc/" + jvm + "/comm; read line"));

        assertThat(process.inputReader().readLine()).isEqualTo(Long.toString(process.pid()));
        assertThat(process.inputReader().readLine()).isEqualTo("java");
        assertThat(HostProcess.of(process).name()).isEqualTo("sh");
        assertThat(run(DEFAULTS, "cat /proc/" + jvm + "/comm").stdoutText()).isEmpty();
    }

    @Test
    public void theStageHoldsTheNameUntilItHasReportedTheOutcome() throws Exception {
        SandboxProcess process = startUp(NO_PID_NAMESPACE, "echo up; read line; exit 6");
        HostProcess stage = HostProcess.of(process).parent();
        assertThat(stage.name()).startsWith("cage-");
        assertThat(HostProcess.holdsName(process.name())).isTrue();

        process.getOutputStream().close();

        assertThat(process.await()).hasToString("exit 6");
        assertThat(HostProcess.holdsName(process.name())).isFalse();
        eventually(() -> assertThat(stage.state()).isEmpty());
    }

    @Test
    public void theCommandDoesNotOutliveItsStage() throws Exception {
        SandboxProcess process = start(NO_PID_NAMESPACE, Command.builder("sleep", "99"));
        HostProcess command = killedAfterwards(HostProcess.of(process));

        command.parent().signal("KILL");

        assertThat(process.await().killed()).isTrue();
        awaitEnd(command);
    }

    @Test
    public void aKillCoversTheCommandAlone() throws Exception {
        SandboxProcess process = startUp(NO_PID_NAMESPACE, "sleep 99 & echo up; wait");
        HostProcess command = HostProcess.of(process);
        HostProcess descendant =
                killedAfterwards(awaitNamed(command, "sleep", 1).get(0));
        command.signal("STOP");

        assertThat(process.destroyForcibly().await()).hasToString("signal 9 (killed)");

        assertThat(command.isAlive()).isFalse();
        assertThat(descendant.isAlive()).isTrue();
    }

    @Test
    public void runReturnsTheOutputSoFarWhileADescendantHoldsThePipe() throws Exception {
        String pid = output(NO_PID_NAMESPACE, "sleep 99 & echo $!");

        assertThat(killedAfterwards(HostProcess.of(Long.parseLong(pid))).isAlive())
                .isTrue();
    }

    @Test
    public void aDescendantThatKeepsWritingDoesNotDelayRun() throws Exception {
        RunResult result = launcher.run(
                NO_PID_NAMESPACE,
                sh("timeout 99 yes >&2 & sleep 0.1; echo $!").captureLimit(1024).build());

        assertThat(result.outcome()).hasToString("exit 0");
        awaitEnd(HostProcess.of(Long.parseLong(result.stdoutText().strip())));
    }

    @Test
    public void whatNeedsAnInitIsRefused() throws Exception {
        SandboxProcess process = start(NO_PID_NAMESPACE, Command.builder("cat"));

        assertThatThrownBy(() -> process.exec(Command.of("true"))).hasMessageContaining("PID namespace");
        assertThatThrownBy(() -> launcher.prepare(NO_PID_NAMESPACE, 1)).hasMessageContaining("PID namespace");
        for (SandboxPolicy.Builder limited : List.of(
                NO_PID_NAMESPACE.toBuilder().memory(1L << 30),
                NO_PID_NAMESPACE.toBuilder().cpuTime(Duration.ofMinutes(1)))) {
            assertThat(refusal(limited.build(), sh("true"))).hasMessageContainingAll("PID namespace", "cgroup");
        }
    }
}
