package cage.itest.contract.limits;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.control.Pids;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.Test;

/** The count of processes and threads, which makes calls fail and ends nothing. */
public class ProcessLimitContract extends ControlBase {
    private static final Command FORKS = Command.of("use-processes", "forks");

    @Test
    public void processesAndThreadsAreHeldAtTheLimit() throws Exception {
        for (String kind : List.of("forks", "threads")) {
            Command probe = Command.of("use-processes", kind);
            assertThat(launcher.run(withProbe("use-processes").build(), probe).stdoutText())
                    .isEqualTo("200 enough\n");

            for (int limit : List.of(1, 16)) {
                RunResult result = launcher.run(limitedTo(limit), probe);

                assertThat(result.stdoutText()).isEqualTo(limit + " EAGAIN\n");
                assertThat(result.outcome().succeeded()).isTrue();
            }
        }
    }

    @Test
    public void theDefaultPolicyAllows4096AndOffersTheSandboxFirstWhenMemoryRunsOut() throws Exception {
        String text = launcher.run(DEFAULTS, Command.of("cat", "/proc/self/limits", "/proc/self/oom_score_adj"))
                .stdoutText();

        long own = Files.readAllLines(Path.of("/proc/self/limits")).stream()
                .filter(line -> line.startsWith("Max processes"))
                .map(line -> line.split(" +", -1)[3])
                .mapToLong(hard -> hard.equals("unlimited") ? Long.MAX_VALUE : Long.parseLong(hard))
                .sum();
        assertThat(text).endsWith("\n1000\n");
        if (Run.isLandlock()) {
            assumeContainedPids();
            // The kernel's limit would count every process of the uid, so the init counts.
            assertThat(launcher.run(withProbe("use-processes").build(), Command.of("use-processes", "many-threads"))
                            .stdoutText())
                    .isEqualTo("4096 EAGAIN\n");
            return;
        }
        // An ordinary caller's init has the command's uid, and is counted with it.
        assertThat(text).containsPattern("Max processes +\\d+ +" + Math.min(own, Run.isRoot() ? 4096 : 4097) + " ");
    }

    @Test
    public void theWholeCountIsThereFromTheFirstMoment() throws Exception {
        SandboxPolicy policy = limitedTo(2);

        for (int round = 0; round < 10; round++) {
            assertThat(atOnce(8, () -> launcher.run(policy, FORKS).stdoutText()))
                    .containsOnly("2 EAGAIN\n");
        }
    }

    @Test
    public void aForkStormIsHeldAndTakesNothingFromAnotherSandbox() throws Exception {
        assumeContainedPids();
        SandboxProcess storm = closing(launcher.start(limitedTo(24), Command.of("use-processes", "storm")));

        assertThat(storm.getInputStream().readNBytes(24)).hasSize(24);

        assertThat(Pids.below(storm.pid())).hasSize(24);
        assertThat(launcher.run(limitedTo(24), FORKS).stdoutText()).isEqualTo("24 EAGAIN\n");
        directory().kill(storm.name());
        assertThat(storm.getInputStream()).isEmpty();
    }

    @Test
    public void furtherCommandsShareTheCount() throws Exception {
        SandboxProcess sandbox = closing(launcher.start(limitedTo(8), IDLE));
        closing(sandbox.exec(IDLE));

        assertThat(sandbox.run(FORKS).stdoutText()).isEqualTo("6 EAGAIN\n");

        closing(sandbox.exec(IDLE));
        assertThatThrownBy(() -> sandbox.exec(IDLE))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining("limit on processes");
        assertThat(Pids.below(sandbox.pid())).hasSize(8);
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses pidNamespace(false)")
    public void limitsOfTheWholeTreeAreRefusedWithoutAPidNamespace() throws Exception {
        SandboxPolicy base = sharingScratch().pidNamespace(false).build();
        List<SandboxPolicy.Builder> policies = List.of(
                base.toBuilder().processes(8),
                base.toBuilder().memory(64 * MIB),
                base.toBuilder().cpuTime(Duration.ofSeconds(1)));

        for (SandboxPolicy.Builder policy : policies) {
            assertThatThrownBy(() -> launcher.run(policy.build(), Command.of("touch", "denied")))
                    .isInstanceOf(SandboxException.class)
                    .hasMessageContaining("cgroup");
        }

        launcher.run(base, Command.of("touch", "control"));
        assertThat(scratch.toFile().list()).containsExactly("control");
    }

    private static SandboxPolicy limitedTo(int processes) throws Exception {
        return withProbe("use-processes").processes(processes).build();
    }
}
