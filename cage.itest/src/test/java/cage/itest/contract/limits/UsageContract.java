package cage.itest.contract.limits;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.Usage;
import cage.itest.control.ControlBase;
import cage.itest.control.Pids;
import cage.itest.harness.Run;
import cage.itest.model.HostProcess;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.Test;

/** What an outcome says that a run used. */
public class UsageContract extends ControlBase {
    @Test
    public void wallTimeRunsFromTheCommandsStartToItsEndAndSleepIsNoCpuTime() throws Exception {
        Instant start = Instant.now();
        SandboxProcess sandbox = closing(launcher.start(DEFAULTS, Command.of("sleep", "0.3")));
        eventually(() -> assertThat(Pids.isRunning(sandbox.pid())).isFalse());
        Duration longest = Duration.between(start, Instant.now());
        launcher.run(DEFAULTS, Command.of("sleep", "0.2"));

        Usage usage = sandbox.await().usage();

        assertThat(usage.wallTime()).isBetween(Duration.ofMillis(300), longest);
        assertThat(usage.cpuTime().orElseThrow()).isLessThan(Run.scaled(Duration.ofMillis(150)));
    }

    @Test
    public void cpuTimeCoversAProcessThatIsStillThereAtTheEnd() throws Exception {
        Command command = sh("(use-cpu; echo; exec sleep 300) & read line").build();
        SandboxProcess sandbox = closing(launcher.start(withProbe("use-cpu").build(), command));
        sandbox.inputReader().readLine();
        sandbox.getOutputStream().close();

        Usage usage = endOf(sandbox).usage();

        assertThat(usage.cpuTime().orElseThrow()).isBetween(Duration.ofMillis(300), Run.scaled(Duration.ofMillis(590)));
        assertThat(usage.cpuTimeSource()).isPresent().isNotEqualTo(Optional.of(Usage.Source.CGROUP));
    }

    @Test
    public void underALimitTheListedMemoryCountsSharedPagesOnceAndFilesInMemoryToo() throws Exception {
        // Four shells share a variable of 8 MiB. Landlock's private folder lies on a disk.
        String script = "head -c 12M /dev/zero > /tmp/file; v=$(head -c 8M /dev/zero | tr '\\0' x);"
                + " for i in 1 2 3; do (sleep 300; :) & done; echo; wait";
        String name = uniqueName();
        SandboxPolicy policy = SandboxPolicy.builder().memory(256 * MIB).build();
        closing(launcher.start(name, policy, sh(script).build())).inputReader().readLine();

        long files = Run.isLandlock() ? 0 : 12 * MIB;
        assertThat(directory().inspect(name).memory().orElseThrow()).isBetween(files + 8 * MIB, files + 30 * MIB);
    }

    @Test
    public void aSpikeBetweenSamplesShowsInThePeak() throws Exception {
        for (SandboxPolicy.Builder policy :
                List.of(withProbe("use-memory"), withProbe("use-memory").memory(64L << 30))) {
            Usage usage = launcher.run(
                            policy.build(),
                            sh("use-memory heap 24 1 exit; sleep 0.05").build())
                    .outcome()
                    .usage();

            assertThat(usage.peakMemory().orElseThrow()).isBetween(24 * MIB, 40 * MIB);
            assertThat(usage.peakMemorySource().orElseThrow()).isIn(Usage.Source.LARGEST_PROCESS, Usage.Source.SAMPLED);
        }
    }

    @Test
    public void underAMemoryLimitThePeakIsThatOfAllProcessesTogether() throws Exception {
        SandboxPolicy policy = withProbe("use-memory").memory(256 * MIB).build();

        Usage usage = launcher.run(policy, sh("use-memory heap 24 4 hold").build())
                .outcome()
                .usage();

        assertThat(usage.peakMemory().orElseThrow()).isBetween(72 * MIB, 128 * MIB);
        assertThat(usage.peakMemorySource()).hasValue(Usage.Source.SAMPLED);
    }

    @Test
    public void thePeakHasNoneOfTheJvmsMemory() throws Exception {
        assertThat(HostProcess.jvm().status("VmRSS")).as("over 30 MB").matches("([3-9]\\d{4}|\\d{6,}) kB");

        List<RunResult> results = new ArrayList<>();
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            results.add(launcher.run(policy, TRUE));
        }
        results.add(closing(launcher.prepare(DEFAULTS, 1)).run(TRUE));
        results.add(closing(launcher.open(DEFAULTS)).run(TRUE));

        assertThat(results)
                .allSatisfy(result -> assertThat(
                                result.outcome().usage().peakMemory().orElseThrow())
                        .isBetween(1L, 8 * MIB));
    }

    @Test
    public void aFurtherCommandHasFiguresOfItsOwn() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(withProbe("use-memory").build()));

        Usage large =
                sandbox.run(sh("use-memory heap 24 1 hold").build()).outcome().usage();
        Instant start = Instant.now();
        Usage small = sandbox.run(TRUE).outcome().usage();

        assertThat(small.wallTime()).isLessThanOrEqualTo(Duration.between(start, Instant.now()));
        assertThat(small.peakMemory().orElseThrow()).isLessThan(8 * MIB);
        assertThat(large.peakMemory().orElseThrow()).isGreaterThanOrEqualTo(24 * MIB);
    }

    @Test
    public void afterAKillAFigureIsTrueOrAbsent() throws Exception {
        Command command = sh("use-memory heap 24 1 stay").build();
        SandboxProcess sandbox = closing(launcher.start(withProbe("use-memory").build(), command));
        sandbox.getInputStream().readNBytes(24);

        sandbox.kill();

        Usage usage = endOf(sandbox).usage();
        assertThat(usage.wallTime()).isPositive();
        assertThat(usage.peakMemory().orElse(24 * MIB)).isBetween(24 * MIB, 40 * MIB);
        assertThat(usage.cpuTime()).isNotEqualTo(Optional.of(Duration.ZERO));
    }
}
