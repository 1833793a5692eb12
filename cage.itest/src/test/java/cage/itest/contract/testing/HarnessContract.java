package cage.itest.contract.testing;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.itest.cli.Typed;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.ContractBase;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.HostProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.Test;

/** What the other tests take for granted about the processes that they start. */
public class HarnessContract extends ContractBase {
    @Test
    public void aProbeRunsAsTheUserOfTheRun() throws Exception {
        Process probe = spawn(new ProcessBuilder(Probes.compile("echo-uid").toString()));

        assertThat(probe.inputReader().readLine()).isEqualTo(Integer.toString(Run.uid()));
    }

    @Test
    public void aChildJvmLaunchesOnTheBackendOfTheRun() throws Exception {
        Process child = spawn(ChildJvm.of(LaunchOnce.class));

        assertThat(child.inputReader().readLine()).isEqualTo("ran");
        String maps = Files.readString(Path.of("/proc/" + child.pid() + "/maps"));
        assertThat(maps.contains("jffi")).as("JNR is loaded").isEqualTo(backend.equals("jnr"));
        assertThat(child.inputReader().readLine()).isEqualTo(Run.isolation());
    }

    @Test
    public void theFrameworkAndTheCommandLineHaveTheIsolationOfTheRun() throws Exception {
        assertThat(launcher.run(SandboxPolicy.defaults(), Command.of("true"))
                        .outcome()
                        .isolation())
                .hasToString(Run.isolation());
        assertThat(Typed.output(scratch, "cage run -- sh -c 'echo $$'").equals("2\n"))
                .as("the command is PID 2")
                .isEqualTo(!Run.isLandlock());
    }

    @Test
    public void aLandlockRunHasPidsOfItsOwn() throws Exception {
        assumeContainedPids();

        assertThat(HostProcess.of(1).file("cmdline").contains("\0pid-1\0"))
                .as("PID 1 is the shell of the script run")
                .isEqualTo(Run.isLandlock());
    }

    @Test
    public void aChildDoesNotIgnoreCtrlC() throws Exception {
        assertThat(spawn(new ProcessBuilder("sh", "-c", "kill -INT $$")).waitFor())
                .isEqualTo(130);
    }
}
