package cage.itest.contract.names;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Isolation;
import cage.api.PolicyOption;
import cage.api.SandboxDirectory;
import cage.api.SandboxInfo;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.HostProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.FutureTask;
import javax.inject.Inject;
import org.junit.Test;

/** What the directory tells of a sandbox. */
public class NameListingContract extends ControlBase {
    @Inject
    private SandboxDirectory service;

    @Test
    public void theDirectoryIsAServiceAndListsByName() throws Exception {
        String prefix = uniqueName();
        for (String suffix : List.of("b", "c", "a")) {
            idle(prefix + suffix);
        }

        assertThat(service.list())
                .extracting(SandboxInfo::name)
                .isSorted()
                .doesNotHaveDuplicates()
                .containsSequence(prefix + "a", prefix + "b", prefix + "c");
    }

    @Test
    public void inspectTellsWhatRunsAndWhoStartedIt() throws Exception {
        SandboxPolicy policy = sharingScratch()
                .hostname("worker")
                .timeout(Duration.ofMinutes(5))
                .build();
        Command command = Command.of("sh", "-c", "sleep 300", "", "two words", "żółw-猫\n\u001b[2J");
        Instant before = Instant.now().truncatedTo(ChronoUnit.SECONDS);
        SandboxProcess sandbox = closing(launcher.start(policy, command));

        SandboxInfo info = directory().inspect(sandbox.name());

        assertThat(info.name()).isEqualTo(sandbox.name());
        assertThat(info.state()).isEqualTo(SandboxInfo.State.RUNNING);
        assertThat(info.pid()).hasValue(sandbox.pid());
        assertThat(HostProcess.of(info.commandPid().orElseThrow()).status("PPid"))
                .isEqualTo(Long.toString(sandbox.pid()));
        assertThat(info.started().orElseThrow()).isBetween(before, Instant.now());
        assertThat(info.backend()).hasValue(backend);
        assertThat(info.command()).isEqualTo(command.arguments());
        // An isolation other than the default is shown, wherever it was chosen.
        SandboxPolicy settled = Run.isLandlock()
                ? policy.toBuilder().isolation(Isolation.landlock()).build()
                : policy;
        assertThat(info.policy()).isEqualTo(PolicyOption.describe(settled));
        assertThat(info.callerPid()).hasValue(ProcessHandle.current().pid());
    }

    @Test
    public void theFiguresCoverTheWholeTreeAndEndedChildren() throws Exception {
        Path spin = Probes.compile("use-cpu");
        Path use = Probes.compile("use-memory");
        String script = spin + "; for i in 1 2; do " + use + " heap 32 1 stay & done; wait";
        SandboxProcess sandbox = closing(launcher.start(
                SandboxPolicy.builder().readOnly(spin).readOnly(use).build(),
                sh(script).build()));
        assertThat(sandbox.getInputStream().readNBytes(64)).hasSize(64);

        SandboxInfo info = listed(sandbox.name()).get(0);

        assertThat(info.processes()).hasValue(3);
        assertThat(info.memory().orElseThrow()).isBetween(64 * MIB, 96 * MIB);
        assertThat(info.cpuTime().orElseThrow()).isGreaterThan(Duration.ofMillis(250));
    }

    @Test
    public void aLongCommandLineIsCut() throws Exception {
        Command command = Command.of("sh", "-c", "sleep 300", "猫".repeat(30_000), "x".repeat(100_000));
        SandboxProcess sandbox = closing(launcher.start(DEFAULTS, command));

        List<String> shown = directory().inspect(sandbox.name()).command();

        assertThat(shown).startsWith("sh", "-c", "sleep 300");
        assertThat(String.join("", shown)).hasSizeBetween(7_900, 8_100).doesNotContain("\ufffd");
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses pidNamespace(false)")
    public void aSandboxWithoutAPidNamespaceIsListedAndTerminatedByName() throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder().pidNamespace(false).build();
        SandboxProcess sandbox = closing(launcher.start(policy, IDLE));

        SandboxInfo info = listed(sandbox.name()).get(0);
        directory().terminate(sandbox.name());

        assertThat(info.state()).isEqualTo(SandboxInfo.State.RUNNING);
        assertThat(info.commandPid()).hasValue(sandbox.pid());
        assertThat(endOf(sandbox).signal()).hasValue(SIGTERM);
    }

    @Test
    public void listingWhileSandboxesComeAndGoNeverFailsOrLosesOne() throws Exception {
        String prefix = uniqueName();
        idle(prefix + "-steady");
        FutureTask<?> churn = new FutureTask<>(() -> atOnce(2, () -> {
            for (int i = 0; i < 50; i++) {
                launcher.run(prefix + uniqueName(), DEFAULTS, TRUE);
            }
            return null;
        }));
        new Thread(churn).start();

        while (!churn.isDone()) {
            assertThat(listed(prefix)).extracting(SandboxInfo::name).containsOnlyOnce(prefix + "-steady");
        }

        churn.get();
        assertThat(listed(prefix)).hasSize(1);
    }
}
