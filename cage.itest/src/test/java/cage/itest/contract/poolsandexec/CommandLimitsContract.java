package cage.itest.contract.poolsandexec;

import static cage.itest.harness.TakesTurns.Commons.SHARED_MEMORY;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.api.SyscallGroup;
import cage.api.Usage;
import cage.itest.control.ControlBase;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.harness.TakesTurns;
import cage.itest.model.HostProcess;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.Before;
import org.junit.Test;

/** A command's own limits end a further one alone, and are the sandbox's for a main one. */
public class CommandLimitsContract extends ControlBase {
    private static final Duration LITTLE = Duration.ofMillis(150);
    private static final Duration AMPLE = Duration.ofSeconds(60);
    private static final String SPIN = "while :; do :; done";
    private static final String MEMORY_SEEN = "echo $(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE) >> 20))";

    /** Leaves a {@code tail} that has neither its parent nor its session, and goes on once that runs. */
    private static final String STRAY = "(setsid sh -c 'echo; exec tail -f /dev/null >/dev/null' &) | read up; ";

    @Before
    public void hasHogs() {
        assumeContainedPids();
    }

    @Test
    public void oneThatPassesALimitEndsWithAllItsProcessesAndNothingElse() throws Exception {
        for (SandboxPolicy policy : eachKindOfPolicy()) {
            SandboxProcess sandbox = closing(launcher.open(policy));
            SandboxProcess neighbour = closing(sandbox.exec(
                    Command.builder("sleep", "300").memory(16 * MIB).build()));
            sandbox.run(sh("setsid sleep 300 &").build());
            awaitNamed(HostProcess.of(sandbox), "sleep", 2);

            assertEndsAlone(sandbox, sh(STRAY + SPIN).cpuTime(LITTLE), Limit.CPU_TIME);
            assertEndsAlone(sandbox, sh(STRAY + "use-memory heap 512 1 stay").memory(32 * MIB), Limit.MEMORY);
            assertEndsAlone(sandbox, sh(STRAY + "yes").maxOutput(1000), Limit.MAX_OUTPUT);

            assertThat(neighbour.isAlive()).isTrue();
            assertThat(HostProcess.of(sandbox).named("sleep")).hasSize(2).allMatch(HostProcess::isAlive);
            assertThat(sandbox.run(TRUE).outcome().succeeded()).isTrue();
        }
    }

    @Test
    public void ofManyAtOnceEachIsJudgedByItsOwn() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(probes().build()));
        List<SandboxProcess> steps = new ArrayList<>();

        for (int i = 0; i < 12; i++) {
            Command.Builder step = i % 2 == 0
                    ? sh("use-memory heap 6 2 stay").memory(8 * MIB)
                    : sh("use-memory heap 6 2 hold").memory(16 * MIB);
            steps.add(closing(sandbox.exec(step.build())));
        }

        for (int i = 0; i < steps.size(); i += 2) {
            assertThat(endOf(steps.get(i)).limit()).hasValue(Limit.MEMORY);
            assertThat(endOf(steps.get(i + 1)).succeeded()).isTrue();
        }
    }

    @Test
    public void cpuTimeCoversProcessesThatNobodyWaitsFor() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(probes().build()));

        for (String way : List.of("unwaited", "orphans")) {
            Command.Builder scattered = Command.builder("scatter-cpu", way, "40");
            Outcome kept = sandbox.run(scattered.cpuTime(AMPLE).build()).outcome();

            assertThat(kept.succeeded()).as(way).isTrue();
            assertThat(kept.usage().cpuTime().orElseThrow()).as(way).isGreaterThan(Duration.ofMillis(200));
            assertThat(kept.usage().cpuTimeSource()).hasValue(Usage.Source.TRACED);
            assertThat(limitOf(sandbox, scattered.cpuTime(LITTLE))).as(way).isEqualTo(Limit.CPU_TIME);
        }
    }

    @Test
    @NeedsNamespaces("Landlock isolation allows no group of system calls")
    public void whereDebuggersAreAllowedItIsSampledAndCanBeDebugged() throws Exception {
        SandboxProcess sandbox =
                closing(launcher.open(probes().allowSyscalls(SyscallGroup.DEBUG).build()));
        String script = "grep TracerPid /proc/self/status; scatter-cpu orphans 40";

        RunResult result = sandbox.run(sh(script).cpuTime(AMPLE).build());

        assertThat(result.stdoutText()).isEqualTo("TracerPid:\t0\n");
        assertThat(result.outcome().usage().cpuTime().orElseThrow()).isGreaterThan(Duration.ofMillis(190));
        assertThat(result.outcome().usage().cpuTimeSource()).hasValue(Usage.Source.SAMPLED);
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    public void memoryCoversAllItsProcessesAndTheFilesThatGoWithThem() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(probes().build()));
        List<String> hogs = List.of("heap 12 4 stay", "heap 40 1 exit", "shared 40 1 stay", "memfd 40 1 stay");

        for (String hog : andWithNamespaces(hogs, "tmpfs 40 1 stay")) {
            assertThat(limitOf(sandbox, sh("use-memory " + hog).memory(32 * MIB)))
                    .as(hog)
                    .isEqualTo(Limit.MEMORY);
        }
        for (String modest : List.of("heap 5 4 hold", "inherited 20 4 hold", "memfd 20 1 hold")) {
            assertSucceeds(sandbox, sh("use-memory " + modest).memory(32 * MIB));
        }
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    public void aFileThatWasThereAndTheCallersInputAreNotItsMemory() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(DEFAULTS));
        assertSucceeds(sandbox, sh("head -c 24M /dev/zero >/tmp/kept"));

        assertSucceeds(
                sandbox,
                sh("exec 3>>/tmp/kept 4</tmp/kept; echo more >&3; sleep 0.1")
                        .stdin(new byte[(int) (24 * MIB)])
                        .memory(16 * MIB));
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    @NeedsNamespaces("a tmpfs is a mount")
    public void aFileThatRunsAwayIsStoppedBeforeItFillsTheSandbox() throws Exception {
        SandboxProcess sandbox =
                closing(launcher.open(SandboxPolicy.builder().memory(256 * MIB).build()));

        assertEndsAlone(sandbox, sh("yes >/tmp/log").memory(16 * MIB), Limit.MEMORY);

        assertSucceeds(sandbox, sh("test -s /tmp/log"));
    }

    @Test
    public void itsUsageHasNothingOfItsNeighbours() throws Exception {
        SandboxProcess sandbox =
                closing(launcher.open(probes().memory(512 * MIB).build()));
        sandbox.run(sh("use-memory heap 100 1 exit; scatter-cpu orphans 80").build());
        SandboxProcess hog = closing(sandbox.exec(Command.of("use-memory", "heap", "100", "1", "stay")));
        assertThat(hog.getInputStream().readNBytes(100)).hasSize(100);

        Usage usage = assertSucceeds(
                sandbox, sh("use-memory heap 8 3 hold").memory(64 * MIB).cpuTime(AMPLE));

        assertThat(usage.peakMemory().orElseThrow()).isBetween(24 * MIB, 32 * MIB);
        assertThat(usage.peakMemorySource()).hasValue(Usage.Source.SAMPLED);
        assertThat(usage.cpuTime().orElseThrow()).isLessThan(Run.scaled(Duration.ofMillis(400)));
    }

    @Test
    public void whatItLeavesInTheBackgroundStaysUnderItsLimits() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(probes().build()));
        String later = "mkfifo /tmp/go; (read go </tmp/go; use-memory heap 512 1 stay) &";
        assertSucceeds(sandbox, sh(STRAY + later).memory(32 * MIB));
        HostProcess stray = awaitNamed(HostProcess.of(sandbox), "tail", 1).get(0);

        assertSucceeds(sandbox, sh("sleep 0.3").memory(32 * MIB));
        assertThat(stray.isAlive()).isTrue();
        sandbox.run(sh("echo >/tmp/go").build());

        awaitEnd(stray);
        assertThat(sandbox.isAlive()).isTrue();
    }

    @Test
    public void aServerThatItStartedOutlivesItsOutputLimit() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(DEFAULTS));
        String server = "mkfifo /tmp/go /tmp/done; (read go </tmp/go; seq 100000; echo $? >/tmp/done) &";
        assertSucceeds(sandbox, sh(server).maxOutput(10));

        assertThat(sandbox.run(sh("echo >/tmp/go; cat /tmp/done").build()).stdoutText())
                .isEqualTo("0\n");
    }

    @Test
    public void aKillAndATimeoutReachWhatLeftItsSession() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(DEFAULTS));
        SandboxProcess step =
                closing(sandbox.exec(sh(STRAY + "sleep 300").cpuTime(AMPLE).build()));
        HostProcess stray = awaitNamed(HostProcess.of(sandbox), "tail", 1).get(0);

        step.kill();

        assertThat(endOf(step).killed()).isTrue();
        assertThat(stray.isAlive()).isFalse();
        assertEndsAlone(sandbox, sh(STRAY + "sleep 300").cpuTime(AMPLE).timeout(Duration.ofMillis(300)), Limit.TIMEOUT);
    }

    @Test
    public void itCannotShedWhatItIsKnownByAndAScriptThatTriesGoesOn() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(DEFAULTS));
        String script = "set -e; ulimit -x 7; ulimit -x; ulimit -n 70; ulimit -n";
        Command.Builder lowering = Command.builder(assumeProgram("bash").toString(), "-c", script);

        assertThat(sandbox.run(lowering.build()).stdoutText()).isEqualTo("7\n70\n");
        assertThat(sandbox.run(lowering.cpuTime(AMPLE).build()).stdoutText())
                .doesNotStartWith("7\n")
                .endsWith("\n70\n");
    }

    @Test
    public void outputIsCutAtTheTighterLimit() throws Exception {
        SandboxProcess sandbox =
                closing(launcher.open(SandboxPolicy.builder().maxOutput(1000).build()));

        assertThat(sandbox.run(sh("yes").maxOutput(10).build()).stdout()).hasSize(10);
        assertThat(sandbox.run(sh("yes").maxOutput(5000).build()).stdout()).hasSize(1000);
        assertSucceeds(sandbox, sh("echo out; echo err >&2").maxOutput(8));
        assertEndsAlone(sandbox, sh(STRAY + "echo out; echo err >&2").maxOutput(7), Limit.MAX_OUTPUT);
    }

    @Test
    public void itNeverLoosensTheSandboxsLimits() throws Exception {
        SandboxPolicy policy = probes().memory(32 * MIB).build();
        Command hog = sh("use-memory heap 64 1 stay").memory(512 * MIB).build();
        SandboxProcess sandbox = closing(launcher.open(policy));

        assertThat(sandbox.run(hog).outcome().limit()).hasValue(Limit.MEMORY);
        assertThat(endOf(sandbox).limit()).hasValue(Limit.MEMORY);
        assertThat(launcher.run(policy, hog).outcome().limit()).hasValue(Limit.MEMORY);
    }

    @Test
    public void itsProgramsSeeItsMemoryAsTheMachines() throws Exception {
        for (SandboxPolicy policy :
                List.of(DEFAULTS, SandboxPolicy.builder().memory(256 * MIB).build())) {
            SandboxProcess sandbox = closing(launcher.open(policy));

            assertThat(sandbox.run(sh(MEMORY_SEEN).memory(96 * MIB).build()).stdoutText())
                    .isEqualTo("96\n");
            assertThat(sandbox.run(sh(MEMORY_SEEN).build()).stdoutText()).isEqualTo(output(policy, MEMORY_SEEN) + "\n");
        }
    }

    @Test
    public void thoseOfAMainCommandAreTheSandboxs() throws Exception {
        SandboxProcess sandbox = start(probes().build(), sh("sleep 300").memory(32 * MIB));

        sandbox.run(sh("use-memory heap 64 1 stay").build());

        assertThat(endOf(sandbox).limit()).hasValue(Limit.MEMORY);
    }

    @Test
    public void inAPoolAWaitingSandboxTakesThemIfItsPolicyHasTheirKind() throws Exception {
        SandboxPool fit = closing(
                launcher.prepare(probes().cpuTime(AMPLE).memory(512 * MIB).build(), 3));
        SandboxPool unfit = closing(launcher.prepare(probes().build(), 1));

        for (SandboxPool pool : List.of(fit, unfit)) {
            assertThat(pool.run(sh(SPIN).cpuTime(LITTLE).build())
                            .outcome()
                            .usage()
                            .cpuTime()
                            .orElseThrow())
                    .isBetween(LITTLE, AMPLE.dividedBy(10));
            assertThat(pool.run(sh("use-memory heap 64 1 hold").memory(32 * MIB).build())
                            .outcome()
                            .limit())
                    .hasValue(Limit.MEMORY);
            assertThat(pool.run(sh("yes").maxOutput(10).build()).stdout()).hasSize(10);
        }
        assertThat(fit.misses()).isZero();
        assertThat(unfit.misses()).isEqualTo(2);
    }

    /** Between them the init traces just such a command, every command, and none. */
    private List<SandboxPolicy> eachKindOfPolicy() throws Exception {
        List<SandboxPolicy> policies = new ArrayList<>(List.of(
                probes().build(), probes().memory(256 * MIB).cpuTime(AMPLE).build()));
        if (!Run.isLandlock()) {
            policies.add(probes().allowSyscalls(SyscallGroup.DEBUG).build());
            policies.add(probes().allowSyscalls(SyscallGroup.NAMESPACES).build());
            policies.add(probes().copyOnWrite(scratch, "/d").build());
            policies.add(probes().mountProc(false).denySyscalls("seccomp").build());
        }
        return policies;
    }

    private static SandboxPolicy.Builder probes() throws Exception {
        Path memory = Probes.compile("use-memory");
        Path cpu = Probes.compile("scatter-cpu");
        return SandboxPolicy.builder()
                .readOnly(memory)
                .readOnly(cpu)
                .env("PATH", memory.getParent() + ":" + cpu.getParent() + ":/usr/bin:/bin");
    }

    private static Limit limitOf(SandboxProcess sandbox, Command.Builder command) throws Exception {
        RunResult result = sandbox.run(command.build());
        return result.outcome()
                .limit()
                .orElseThrow(() -> new AssertionError(command.build() + ": " + result.outcome() + result.stderrText()));
    }

    private static Usage assertSucceeds(SandboxProcess sandbox, Command.Builder command) throws Exception {
        Outcome outcome = sandbox.run(command.build()).outcome();
        assertThat(outcome.succeeded()).as("%s: %s", command.build(), outcome).isTrue();
        return outcome.usage();
    }

    private static void assertEndsAlone(SandboxProcess sandbox, Command.Builder command, Limit limit) throws Exception {
        assertThat(limitOf(sandbox, command)).isEqualTo(limit);
        assertThat(HostProcess.of(sandbox).tree())
                .filteredOn(HostProcess::isAlive)
                .extracting(HostProcess::name)
                .isSubsetOf("cage-init", "sleep");
        assertThat(sandbox.isAlive()).isTrue();
    }
}
