package cage.itest.contract.limits;

import static cage.itest.harness.TakesTurns.Commons.DESCRIPTORS;
import static cage.itest.harness.TakesTurns.Commons.SHARED_MEMORY;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Limit;
import cage.api.Network;
import cage.api.Outcome;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.SyscallGroup;
import cage.api.Usage;
import cage.itest.control.ControlBase;
import cage.itest.harness.Run;
import cage.itest.harness.TakesTurns;
import cage.itest.model.HostProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.Test;

/** Without a cgroup, the same program gets the same verdict every time, and cannot hide what it uses. */
public class VerdictContract extends ControlBase {
    private static final int TIMES = 8;
    private static final List<String> IN_FILES = List.of(
            "dropped",
            "trimmed",
            "left_by_a_child",
            "closed_memfd",
            "memfd_in_flight",
            "memfds_of_a_thread",
            "undumpable_memfd");
    private static final List<String> IN_SOCKETS = List.of("unix_buffers", "closed_sender");

    @Test
    public void aSpikeIsPastTheLimitHoweverBriefItIs() throws Exception {
        for (SandboxPolicy policy : tracedOrNot(withProbe("use-briefly").memory(16 * MIB))) {
            for (int i = 0; i < TIMES; i++) {
                assertPassed(Limit.MEMORY, policy, "exec use-briefly spike 18");
                assertPassed(Limit.MEMORY, policy, "use-briefly freed 20; true");
                assertPassed(Limit.MEMORY, policy, "use-briefly huge 20; true");
                assertThat(assertSucceeds(policy, "exec use-briefly spike 14")
                                .peakMemory()
                                .orElseThrow())
                        .isBetween(14 * MIB, 16 * MIB - 1);
            }
        }
    }

    @Test
    public void alsoWhenItIsSpreadOverProcesses() throws Exception {
        SandboxPolicy policy = withProbe("use-briefly").memory(16 * MIB).build();
        for (int i = 0; i < TIMES; i++) {
            assertPassed(Limit.MEMORY, policy, "exec use-briefly together 18");
            assertSucceeds(policy, "exec use-briefly together 12");
        }
    }

    @Test
    public void aMappedFileIsNoSpike() throws Exception {
        Path file = Files.write(scratch.resolve("file"), new byte[48 << 20]);
        SandboxPolicy policy =
                withProbe("use-briefly").readOnly(file).memory(16 * MIB).build();

        Usage usage = assertSucceeds(
                policy, "for i in 1 2 3 4; do use-briefly spike 8; done; use-briefly file " + file + "; true");

        assertThat(usage.peakMemory().orElseThrow()).isGreaterThan(40 * MIB);
        assertSucceeds(policy, "THEN='for i in 1 2 3 4; do use-briefly spike 8; done' exec use-briefly file " + file);
    }

    @Test
    public void theFinalCpuTimeIsJudged() throws Exception {
        for (SandboxPolicy policy : tracedOrNot(withProbe("use-briefly").cpuTime(Duration.ofMillis(200)))) {
            for (int i = 0; i < TIMES / 2; i++) {
                assertPassed(Limit.CPU_TIME, policy, "exec use-briefly spin 201");
            }
            assertSucceeds(policy, "exec use-briefly spin 100");
        }
    }

    @Test
    public void whatTheInitDoesForTheCommandCounts() throws Exception {
        for (SandboxPolicy policy : tracedOrNot(withProbe("use-briefly").cpuTime(Duration.ofMillis(200)))) {
            assertPassed(Limit.CPU_TIME, policy, "exec use-briefly through-the-init 100");
        }
    }

    @Test
    public void childrenThatNobodyWaitsForCountOnce() throws Exception {
        Duration limit = Duration.ofMillis(300);
        SandboxPolicy policy = withProbe("use-briefly").cpuTime(limit).build();
        for (String way : List.of("unwaited", "unwaited-killed")) {
            assertPassed(Limit.CPU_TIME, policy, "exec use-briefly " + way + " 1500");

            Usage usage = assertSucceeds(policy, "exec use-briefly " + way + " 100");
            assertThat(usage.cpuTime().orElseThrow()).isGreaterThanOrEqualTo(Duration.ofMillis(100));
            assertThat(usage.cpuTimeSource()).hasValue(Usage.Source.TRACED);
        }
        // The init hears of an orphan that had ended twice: as its tracer, and as its new parent.
        assertSucceeds(
                policy.toBuilder().cpuTime(Duration.ofSeconds(1)).build(),
                "sh -c 'use-briefly spin 550 & exec sleep 2'; sleep 0.1");
    }

    @Test
    public void aFurtherCommandGetsTheVerdictToo() throws Exception {
        SandboxProcess sandbox =
                closing(launcher.open(withProbe("use-briefly").memory(16 * MIB).build()));
        assertThat(sandbox.run(Command.of("use-briefly", "spike", "12"))
                        .outcome()
                        .succeeded())
                .isTrue();

        Outcome further = sandbox.run(Command.of("use-briefly", "spike", "18")).outcome();

        assertThat(further.limit()).hasValue(Limit.MEMORY);
        assertThat(endOf(sandbox).limit()).hasValue(Limit.MEMORY);
    }

    @Test
    @TakesTurns({SHARED_MEMORY, DESCRIPTORS})
    public void memoryThatIsInNoResidentSetCounts() throws Exception {
        SandboxPolicy policy = withProbe("hide-memory").memory(32 * MIB).build();
        for (String way : waysInFiles()) {
            assertPassed(Limit.MEMORY, policy, "exec hide-memory " + way + " 96");
            assertSucceeds(policy, "exec hide-memory " + way + " 16");
        }
    }

    @Test
    @TakesTurns({SHARED_MEMORY, DESCRIPTORS})
    public void alsoInASandboxWithoutProc() throws Exception {
        SandboxPolicy policy =
                withProbe("hide-memory").mountProc(false).memory(32 * MIB).build();
        for (String way : waysInFiles()) {
            assertPassed(Limit.MEMORY, policy, "exec hide-memory " + way + " 96");
        }
    }

    @Test
    public void theBuffersOfSocketsCountInEitherNetwork() throws Exception {
        for (Network network : andWithNamespaces(List.of(Network.none()), Network.host())) {
            SandboxPolicy policy =
                    withProbe("hide-memory").network(network).memory(32 * MIB).build();
            for (String way : andWithNamespaces(IN_SOCKETS, "tcp_buffers")) {
                assertPassed(Limit.MEMORY, policy, "exec hide-memory " + way + " 96");
                assertSucceeds(policy, "exec hide-memory " + way + " 8");
            }
        }
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    public void whatIsOnlyReservedOrWasGivenBackDoesNotCount() throws Exception {
        SandboxPolicy policy = withProbe("hide-memory").memory(32 * MIB).build();
        for (String way : List.of(
                "idle_mapping",
                "idle_sockets",
                "idle_memfds",
                "idle_passed_memfds",
                "idle_undumpable",
                "idle_unread_bytes")) {
            assertSucceeds(policy, "exec hide-memory " + way + " 200");
        }
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    public void aNeighboursSharedMemoryDoesNotFillAnIdleMapping() throws Exception {
        SandboxPolicy policy = withProbe("hide-memory").memory(64 * MIB).build();
        Command probe = Command.of("hide-memory", "idle_mapping_at_work", "200");
        Command filler = readyAfter("head -c 150M /dev/zero >/tmp/file");

        // This neighbour fills while the probe sleeps. Another run of the suite may fill while the probe has its
        // faults, which does count, so one undisturbed round is enough. A meter that mixed the two up passes none.
        eventually(() -> {
            try (SandboxProcess sandbox = ready(launcher.start(policy, probe));
                    SandboxProcess neighbour = ready(launcher.start(SandboxPolicy.defaults(), filler))) {
                sandbox.getOutputStream().close();

                assertThat(endOf(sandbox).succeeded()).isTrue();
                assertThat(neighbour.isAlive()).isTrue();
            }
        });
    }

    @Test
    public void hugePagesAreRefusedUnderASampledLimit() throws Exception {
        Command command = Command.of("hide-memory", "huge_pages", "1");

        assertThat(launcher.run(withProbe("hide-memory").memory(32 * MIB).build(), command)
                        .stdoutText())
                .isEqualTo("ENOMEM\n");
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    public void theCallersBytesForStdinAreNotTheSandboxs() throws Exception {
        SandboxProcess sandbox =
                closing(launcher.open(SandboxPolicy.builder().memory(64 * MIB).build()));
        Command command = sh("exec 3<&0; sleep 300 <&3 >/dev/null 2>&1 & wc -c")
                .stdin(Redirect.bytes(new byte[100 << 20]))
                .build();

        assertThat(sandbox.run(command).stdoutText()).isEqualTo(100 * MIB + "\n");

        assertThat(sandbox.run(Command.of("sleep", "0.1")).outcome().succeeded())
                .isTrue();
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    public void notEvenWhenTheyAreMapped() throws Exception {
        Command command = sh("exec hide-memory idle_mapped_input 100")
                .stdin(Redirect.bytes(new byte[100 << 20]))
                .build();

        RunResult result =
                launcher.run(withProbe("hide-memory").memory(64 * MIB).build(), command);

        assertThat(result.outcome().succeeded()).as("%s", result).isTrue();
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    public void aFileWithoutANameCountsTowardsTheLayersSize() throws Exception {
        SandboxPolicy.Builder policy = SandboxPolicy.builder().cowSize(8 * MIB);
        String script = "exec 3>%s/file; rm %1$s/file; head -c 32M /dev/zero >&3; sleep %s";

        if (Run.isLandlock()) {
            // The size is that of the private folder.
            assertPassed(Limit.COW_SIZE, policy.build(), script.formatted("/tmp", 20));
            assertSucceeds(policy.writable(scratch).build(), script.formatted(scratch, 0.3));
        } else {
            assertPassed(Limit.COW_SIZE, policy.copyOnWrite(scratch, "/d").build(), script.formatted("/d", 20));
            assertSucceeds(policy.build(), script.formatted("/tmp", 0.3));
        }
    }

    @Test
    public void aRefusedForkIsReportedEvenIfTheCommandCarriesOn() throws Exception {
        SandboxPolicy.Builder policy = SandboxPolicy.builder().processes(2);

        assertThat(run(policy.build(), "true & wait; false").outcome().processLimitMet())
                .isFalse();
        assertThat(run(policy.build(), "(sleep 9 & wait); true").outcome().processLimitMet())
                .isTrue();
        if (!Run.isLandlock()) {
            policy.allowSyscalls(SyscallGroup.DEBUG);
        }
        assertThat(run(policy.build(), "true & wait; false").outcome().processLimitMet())
                .isFalse();
        assertThat(run(policy.build(), "sleep 9 & sleep 9 & wait").outcome().processLimitMet())
                .isTrue();
    }

    @Test
    public void aThreadThatWasJoinedLeavesRoomForTheNext() throws Exception {
        RunResult result = run(withProbe("use-processes").processes(2).build(), "exec use-processes joined");

        assertThat(result.stdoutText()).isEqualTo("0\n");
        assertThat(result.outcome().processLimitMet()).isFalse();
    }

    @Test
    public void aTracedCommandStopsGoesOnAndGetsItsSignalsAsAnyOther() throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder().memory(64 * MIB).build();
        SandboxProcess sandbox = ready(launcher.start(policy, readyAfter("trap 'echo USR1' USR1")));
        HostProcess shell = HostProcess.of(sandbox).children().get(0);

        shell.signal("STOP");
        eventually(() -> assertThat(shell.state()).isEqualToIgnoringCase("T"));
        shell.signal("USR1");
        assertThat(sandbox.run(Command.of("sleep", "0.1")).outcome().succeeded())
                .isTrue();
        assertThat(sandbox.getInputStream().available()).isZero();
        shell.signal("CONT");

        assertThat(sandbox.inputReader().readLine()).isEqualTo("USR1");
    }

    /** A policy that allows debuggers is never traced. */
    private static List<SandboxPolicy> tracedOrNot(SandboxPolicy.Builder policy) {
        return andWithNamespaces(
                List.of(policy.build()),
                policy.allowSyscalls(SyscallGroup.DEBUG).build());
    }

    /** Only a network namespace shows whose socket is in flight, and Landlock isolation denies message queues. */
    private static List<String> waysInFiles() {
        return andWithNamespaces(andWithNamespaces(IN_FILES, "socket_in_flight"), "messages");
    }

    private void assertPassed(Limit limit, SandboxPolicy policy, String script) throws Exception {
        RunResult result = run(policy, script);

        assertThat(result.outcome().limit())
                .as("%s: %s %s %s", script, result.outcome(), result.outcome().usage(), result.stderrText())
                .hasValue(limit);
        assertThat(result.outcome().exitValue()).isNotZero();
    }

    private Usage assertSucceeds(SandboxPolicy policy, String script) throws Exception {
        RunResult result = run(policy, script);

        assertThat(result.outcome().succeeded())
                .as("%s: %s %s %s", script, result.outcome(), result.outcome().usage(), result.stderrText())
                .isTrue();
        return result.outcome().usage();
    }
}
