package cage.itest.contract.limits;

import static cage.itest.harness.TakesTurns.Commons.SHARED_MEMORY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.SyscallGroup;
import cage.itest.control.ControlBase;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.harness.TakesTurns;
import cage.itest.model.Caller;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.Test;

/** The memory limit where there is no cgroup, so that the init samples it. */
public class MemoryLimitContract extends ControlBase {
    private static final int LIMIT_MIB = 256;

    @Test
    public void aHogIsKilledBelowTwiceTheLimit() throws Exception {
        assertKilled("use-memory heap 768 1 hold");
    }

    /** The kernel lists a process's groups before its memory. */
    @Test
    public void alsoForACallerInVeryManyGroups() throws Exception {
        assumeRoot();
        Files.setAttribute(scratch, "unix:uid", 12_398);
        String groups =
                IntStream.range(20_000, 22_000).mapToObj(Integer::toString).collect(Collectors.joining(","));
        Caller caller = caller(
                List.of(assumeProgram("setpriv").toString(), "--reuid=12398", "--regid=12398", "--groups=" + groups),
                List.of("-Djava.io.tmpdir=" + scratch));

        Path probe = Probes.compile("use-memory");

        assertThat(caller.run("memory=" + 16 * MIB + " ro=" + probe + "=" + probe, probe + " heap 64 1 hold"))
                .doesNotContain("Exception")
                .contains("memory");
    }

    @Test
    public void alsoAfterAQuietStart() throws Exception {
        assertKilled("sleep 1; use-memory heap 768 1 hold");
        assertKilled("exec use-memory late 768 1 hold");
    }

    @Test
    public void memoryThatIsSpreadOverManyProcessesCounts() throws Exception {
        assertKilled("use-memory heap 48 16 stay");
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    @NeedsNamespaces("Landlock isolation has no tmpfs")
    public void filesInEveryTmpfsCount() throws Exception {
        assertKilled(
                limited().tmpfs("/extra"),
                "for folder in /tmp /var/tmp /dev/shm ~ /extra; do head -c 56M /dev/zero > $folder/file;"
                        + " printf %56s; done; sleep 10");
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    @NeedsNamespaces("Landlock isolation has no tmpfs")
    public void aTmpfsFileWithoutANameCounts() throws Exception {
        assertKilled("use-memory tmpfs 500 1 hold");
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    public void aMemfdThatNobodyMapsCounts() throws Exception {
        assertKilled("use-memory memfd 768 1 hold");
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    public void sharedMemoryCountsAttachedOrNot() throws Exception {
        assertKilled("use-memory shared 768 1 hold");
        if (!Run.isLandlock()) { // which denies System V IPC
            assertKilled("use-memory sysv 768 1 hold");
        }
    }

    @Test
    public void aProcessThatIsNotDumpableCounts() throws Exception {
        assertKilled("use-memory undumpable 768 1 hold");
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    public void aProcessWhoseFirstThreadEndedCounts() throws Exception {
        assertKilled("use-memory leaderless 768 1 hold");
        assertKilled("use-memory leaderless 160 3 stay");
        assertKilled("use-memory leaderless-memfd 768 1 hold");
    }

    @Test
    public void theLimitHoldsInASandboxWithoutProc() throws Exception {
        assertKilled(limited().mountProc(false), "use-memory heap 768 1 hold");
    }

    @Test
    @NeedsNamespaces("Landlock isolation allows no group of system calls")
    public void aNestedPidNamespaceCountsInASandboxWithoutProc() throws Exception {
        SandboxPolicy.Builder policy = limited().mountProc(false).allowSyscalls(SyscallGroup.NAMESPACES);

        assertKilled(policy, "unshare --user --pid --fork use-memory heap 768 1 hold");
    }

    /** The init may not look into it, and a /proc that hides the init hides it too. */
    @Test
    @NeedsNamespaces("a program that cannot be read does not run")
    public void aStrangersUnreadableProgramCounts() throws Exception {
        assumeRoot();
        Path program = Files.copy(Probes.compile("use-memory"), scratch.resolve("program"));
        Files.setAttribute(program, "unix:uid", 12_398);
        Files.setAttribute(program, "unix:mode", 0711);
        SandboxPolicy policy = limited().readOnly(program).build();

        assertKilled(policy.toBuilder().mountProc(false), program + " heap 768 1 hold");
        assertKilled(policy.toBuilder().allowSyscalls(SyscallGroup.NAMESPACES), program + " heap 768 1 hold");
    }

    @Test
    public void theHostsProcessesDoNotCountInASandboxWithoutProc() throws Exception {
        assertSucceeds(SandboxPolicy.builder().mountProc(false).memory(16 * MIB).build(), Command.of("sleep", "0.2"));
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    public void memoryThatIsSeenTwiceCountsOnce() throws Exception {
        for (String way : List.of("inherited 160 4", "mapped-tmpfs 160 1", "mapped-memfd 160 1")) {
            Outcome outcome = launcher.run(
                            limited().build(), sh("use-memory " + way + " hold").build())
                    .outcome();

            assertThat(outcome.succeeded())
                    .as("%s: %s, %s", way, outcome, outcome.usage())
                    .isTrue();
        }
    }

    @Test
    public void memoryThatAChildOfVforkBorrowsCountsOnce() throws Exception {
        for (boolean proc : List.of(true, false)) {
            SandboxPolicy.Builder policy = limited().mountProc(proc);
            if (!Run.isLandlock()) {
                policy.allowSyscalls(SyscallGroup.NAMESPACES);
            }
            for (String prefix : andWithNamespaces(List.of(""), "unshare --user --pid --fork ")) {
                Outcome outcome = launcher.run(
                                policy.build(),
                                sh(prefix + "use-memory lent 160 1 hold").build())
                        .outcome();

                assertThat(outcome.succeeded())
                        .as("%s %s%s", proc, prefix, outcome)
                        .isTrue();
                assertThat(outcome.usage().peakMemory().orElseThrow()).isBetween(160 * MIB, 200 * MIB);
            }
        }
        assertKilled("use-memory lent 160 2 stay");
    }

    @Test
    public void aFurtherCommandCountsTowardsTheSandboxsLimit() throws Exception {
        SandboxProcess sandbox = closing(launcher.start(
                limited().build(), sh("use-memory heap 160 1 stay").build()));
        assertThat(sandbox.getInputStream().readNBytes(160)).hasSize(160);

        Outcome further = sandbox.run(sh("use-memory heap 160 1 stay").build()).outcome();

        assertThat(endOf(sandbox).limit()).hasValue(Limit.MEMORY);
        assertThat(further.limit()).hasValue(Limit.MEMORY);
    }

    @Test
    public void aJvmRunsUnderTheLimit() throws Exception {
        Path jdk = Path.of(System.getProperty("java.home"));
        SandboxPolicy.Builder policy = SandboxPolicy.builder().readOnly(jdk, jdk.toString());
        String java = jdk.resolve("bin/java").toString();

        assertSucceeds(policy.memory(512 * MIB).build(), Command.of(java, "-version"));
        assertSucceeds(policy.memory(256 * MIB).build(), Command.of(java, "-Xmx32m", "-version"));
    }

    @Test
    public void nodeRunsUnderTheLimit() throws Exception {
        Path node = assumeProgram("node").toRealPath();

        assertSucceeds(
                SandboxPolicy.builder().readOnly(node).memory(512 * MIB).build(),
                Command.of(node.toString(), "-e", "setTimeout(() => {}, 200)"));
    }

    @Test
    public void aPolicyThatInsistsOnACgroupIsRefusedWithoutOne() throws Exception {
        SandboxPolicy.Builder policy = sharingScratch().memory(LIMIT_MIB * MIB);

        launcher.run(policy.build(), Command.of("touch", "control"));
        assertThatThrownBy(() -> launcher.run(policy.requireCgroup(true).build(), Command.of("touch", "denied")))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining("cgroup");

        assertThat(scratch.toFile().list()).containsExactly("control");
    }

    private static SandboxPolicy.Builder limited() throws Exception {
        assumeContainedPids();
        return withProbe("use-memory").memory(LIMIT_MIB * MIB);
    }

    private void assertKilled(String script) throws Exception {
        assertKilled(limited(), script);
    }

    /** The script prints a byte for each mebibyte that it has taken, which is a measure apart from cage's own. */
    private void assertKilled(SandboxPolicy.Builder policy, String script) throws Exception {
        RunResult result = launcher.run(policy.build(), sh(script).build());

        Outcome outcome = result.outcome();
        assertThat(outcome.limit())
                .as("%s: %s %s", script, outcome, result.stderrText())
                .hasValue(Limit.MEMORY);
        assertThat(outcome.signal()).hasValue(SIGKILL);
        assertThat(outcome.killed()).isFalse();
        assertThat(result.stdout().length).as("MiB taken").isBetween(LIMIT_MIB * 3 / 4, 2 * LIMIT_MIB - 1);
        assertThat(outcome.usage().peakMemory().orElseThrow()).isGreaterThanOrEqualTo(LIMIT_MIB * MIB);
    }

    private void assertSucceeds(SandboxPolicy policy, Command command) throws Exception {
        RunResult result = launcher.run(policy, command);

        assertThat(result.outcome().succeeded())
                .as("%s %s", result.outcome(), result.stderrText())
                .isTrue();
    }
}
