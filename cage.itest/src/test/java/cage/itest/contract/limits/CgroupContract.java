package cage.itest.contract.limits;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.Diagnosis;
import cage.api.Examination;
import cage.api.Finding;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.api.Usage;
import cage.itest.control.ControlBase;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.model.Caller;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;

/** Limits that the kernel enforces, in the delegated cgroup that {@code -Dcage.itest.cgroup} names. */
public class CgroupContract extends ControlBase {
    private static final String DELEGATED = System.getProperty("cage.itest.cgroup");
    private static final Path OWN_CGROUP = Path.of("/proc/self/cgroup");

    private String callersCgroup;

    @Before
    public void needsADelegatedCgroup() throws IOException {
        assumeTrue("needs a delegated cgroup: cage.itest/guest has one", DELEGATED != null);
        callersCgroup = Files.readString(OWN_CGROUP);
    }

    @After
    public void theCallerHasNotMoved() {
        if (DELEGATED != null) {
            assertThat(OWN_CGROUP).hasContent(callersCgroup);
        }
    }

    @Test
    public void anExaminationSeesPathsAndTheKernelsLimits() throws Exception {
        Path hidden = Files.createFile(scratch.resolve("hidden"));
        SandboxPolicy policy =
                delegated(SandboxPolicy.builder()).memory(64 * MIB).processes(1).build();

        Examination report = launcher.examine(policy, Command.of("sh", "-c", "[ -e " + hidden + " ]; true | true"));

        assertThat(report.findings()).extracting(Finding::subject).contains(hidden.toString(), "processes");
        assertThat(report.gaps()).isEmpty();
        assertThat(children()).isEmpty();
    }

    @Test
    public void eachSandboxHasAChildThatGoesWithIt() throws Exception {
        SandboxPolicy policy = delegated(sharingScratch()).memory(64 * MIB).build();
        SandboxProcess first = closing(launcher.start(policy, IDLE));
        SandboxProcess second = closing(launcher.start(policy, IDLE));

        assertThat(children())
                .hasSize(2)
                .allSatisfy(child -> assertThat(child.resolve("memory.max")).hasContent(Long.toString(64 * MIB)));
        assertThat(directory().inspect(first.name()).layers()).contains("cgroup");
        long further = closing(first.exec(IDLE)).pid();
        assertThat(children())
                .anySatisfy(child -> assertThat(Files.readAllLines(child.resolve("cgroup.procs")))
                        .hasSize(2)
                        .contains(Long.toString(further)));

        first.terminate();
        endOf(first);
        second.kill();
        endOf(second);
        eventually(() -> assertThat(children()).isEmpty());
    }

    @Test
    public void aFailedLaunchLeavesNoChild() throws Exception {
        SandboxPolicy policy = delegated(sharingScratch()).memory(64 * MIB).build();

        assertThatThrownBy(() -> launcher.run(policy, Command.of("/absent"))).isInstanceOf(SandboxException.class);

        eventually(() -> assertThat(children()).isEmpty());
    }

    @Test
    public void theMemoryLimitIsExactWhereverTheMemoryIs() throws Exception {
        SandboxPolicy policy =
                delegated(withProbe("use-memory")).memory(32 * MIB).build();
        assertThat(run(policy, "use-memory heap 24 1 exit").outcome().succeeded())
                .isTrue();

        for (String hog :
                andWithNamespaces(List.of("heap 40 1 exit", "memfd 40 1 exit", "turns 10 4 stay"), "tmpfs 40 1 exit")) {
            RunResult result = run(policy, "use-memory " + hog + "; sleep 300");

            assertThat(result.outcome().limit()).as(hog).hasValue(Limit.MEMORY);
            assertThat(result.stdout()).as("one dot for each MiB of %s", hog).hasSizeBetween(16, 32);
        }
    }

    @Test
    public void theCacheOfAFileIsNoReasonToKill() throws Exception {
        SandboxPolicy policy = delegated(sharingScratch()).memory(32 * MIB).build();

        Outcome outcome = run(policy, "head -c 64M /dev/zero > file").outcome();

        assertThat(outcome.succeeded()).as("%s", outcome).isTrue();
        assertThat(outcome.limit()).isEmpty();
    }

    @Test
    public void usageComesFromTheCgroup() throws Exception {
        SandboxPolicy policy = delegated(withProbe("use-memory")).build();
        SandboxProcess sandbox = start(policy, sh("exec use-memory heap 12 2 stay"));
        assertThat(sandbox.getInputStream().readNBytes(24)).hasSize(24);

        sandbox.terminate();
        Usage usage = endOf(sandbox).usage();

        assertThat(usage.peakMemorySource()).hasValue(Usage.Source.CGROUP);
        assertThat(usage.peakMemory().orElseThrow()).isBetween(24 * MIB, 48 * MIB);
        assertThat(usage.cpuTimeSource()).hasValue(Usage.Source.CGROUP);
        assertThat(usage.cpuTime().orElseThrow()).isPositive();
    }

    @Test
    public void theProcessLimitCountsThreadsAndNotTheInit() throws Exception {
        SandboxPolicy policy =
                delegated(withProbe("use-processes")).processes(8).build();
        for (String kind : List.of("forks", "threads")) {
            assertThat(launcher.run(policy, Command.of("use-processes", kind)).stdoutText())
                    .isEqualTo("8 EAGAIN\n");
        }
    }

    /** The init traces both of these, and a traced thread counts until its tracer has collected it. */
    @Test
    @NeedsNamespaces("Landlock isolation refuses copy-on-write")
    public void aThreadThatWasJoinedLeavesRoomForTheNext() throws Exception {
        SandboxPolicy.Builder policy = delegated(withProbe("use-processes")).processes(2);
        Command.Builder joining = Command.builder("use-processes", "joined");
        SandboxProcess sandbox = closing(launcher.open(policy.build()));

        RunResult step = sandbox.run(joining.maxOutput(MIB).build());
        RunResult copying = launcher.run(policy.copyOnWrite(scratch, "/w").build(), joining.build());
        closing(copying.changes().orElseThrow());

        assertThat(List.of(step.stdoutText(), copying.stdoutText())).containsOnly("0\n");
    }

    /** Nobody waits for the children of a parent that ignores SIGCHLD, so no parent has their time. */
    @Test
    public void cpuTimeCountsChildrenThatNobodyWaitsFor() throws Exception {
        assumeProgram("perl");
        Duration limit = Duration.ofSeconds(1);
        String script = "$SIG{CHLD} = 'IGNORE'; for (1..5000) { fork or do { 1 for 1..100000; exit }; wait }";

        Outcome outcome = launcher.run(
                        delegated(sharingScratch()).cpuTime(limit).build(), Command.of("perl", "-e", script))
                .outcome();

        assertThat(outcome.limit()).hasValue(Limit.CPU_TIME);
        assertThat(outcome.usage().cpuTime().orElseThrow()).isBetween(limit, limit.multipliedBy(2));
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses pidNamespace(false)")
    public void treeLimitsHoldWithoutAPidNamespace() throws Exception {
        SandboxPolicy hog = delegated(withProbe("use-memory"))
                .pidNamespace(false)
                .memory(32 * MIB)
                .build();
        SandboxPolicy forks = delegated(withProbe("use-processes"))
                .pidNamespace(false)
                .processes(8)
                .build();

        assertThat(run(hog, "use-memory heap 10 4 stay").outcome().limit()).hasValue(Limit.MEMORY);
        assertThat(launcher.run(forks, Command.of("use-processes", "threads")).stdoutText())
                .isEqualTo("8 EAGAIN\n");
        eventually(() -> assertThat(children()).isEmpty());
    }

    @Test
    public void aPooledSandboxHasItsLimitToo() throws Exception {
        SandboxPolicy policy =
                delegated(withProbe("use-memory")).memory(32 * MIB).build();
        try (SandboxPool pool = launcher.prepare(policy, 1)) {
            eventually(() -> assertThat(children()).hasSize(1));

            assertThat(pool.run(sh("use-memory heap 40 1 exit").build())
                            .outcome()
                            .limit())
                    .hasValue(Limit.MEMORY);
        }
        eventually(() -> assertThat(children()).isEmpty());
    }

    @Test
    public void aCgroupThatLacksTheControllerFailsTheLaunch() throws Exception {
        Path parent = Files.createDirectory(Path.of(DELEGATED, "plain"));
        closing(() -> Files.delete(parent));
        Path bare = Files.createDirectory(parent.resolve("bare"));
        closing(() -> Files.delete(bare));
        SandboxPolicy policy = sharingScratch().cgroup(bare).memory(32 * MIB).build();

        assertThatThrownBy(() -> run(policy, "touch ran"))
                .isInstanceOf(SandboxException.class)
                .hasMessageContainingAll(bare.toString(), "memory");
        assertThat(scratch).isEmptyDirectory();
    }

    @Test
    public void aSystemPropertyNamesTheDefaultCgroupAndTheDoctorTriesIt() throws Exception {
        System.setProperty("cage.cgroup", DELEGATED);
        closing(() -> System.clearProperty("cage.cgroup"));

        assertThat(launcher.run(DEFAULTS, TRUE).outcome().usage().cpuTimeSource())
                .hasValue(Usage.Source.CGROUP);
        assertThat(launcher.backend().diagnose().checks())
                .filteredOn(check ->
                        List.of("cgroup", "overlay", "id-mapped-mounts").contains(check.name()))
                .hasSize(3)
                .allMatch(Diagnosis.Check::ok);
        eventually(() -> assertThat(children()).isEmpty());
    }

    @Test
    public void aCgroupThatIsDelegatedIsUsedWithoutBeingNamedAndNoOtherIs() throws Exception {
        // From the start it is the caller's to write, and has the controllers.
        Files.writeString(Path.of(DELEGATED, "cgroup.subtree_control"), "+memory +pids");
        Path service = Files.createDirectory(Path.of(DELEGATED, "service"));
        closing(() -> Files.delete(service));
        Path leaf = Files.createDirectory(service.resolve("jvm"));
        closing(() -> eventually(() -> Files.delete(leaf)));
        Caller caller = caller();
        Files.writeString(
                leaf.resolve("cgroup.procs"), Long.toString(caller.jvm().pid()));
        String limit = "memory=" + 64 * MIB;

        assertThat(cgroupOfCommand(caller, limit)).doesNotContain("cage-sandbox-");
        assertThat(caller.ask("diagnose", "cgroup")).startsWith("false: none is delegated");

        Files.setAttribute(service, "user:delegate", new byte[] {'1'});

        assertThat(cgroupOfCommand(caller, limit)).contains("/service/cage-sandbox-");
        assertThat(cgroupOfCommand(caller, "")).doesNotContain("cage-sandbox-");
        assertThat(caller.ask("diagnose", "cgroup")).startsWith("true: ").contains(service + ", which is delegated");
        assertThat(caller.jvm().file("cgroup")).endsWith("/service/jvm\n");
        assertThat(caller.exit()).isZero();
    }

    @Test
    public void aRefusedForkIsReported() throws Exception {
        SandboxPolicy policy = delegated(sharingScratch()).processes(2).build();

        assertThat(run(policy, "true & wait").outcome().processLimitMet()).isFalse();
        assertThat(run(policy, "(sleep 9 & wait); true").outcome().processLimitMet())
                .isTrue();
    }

    @Test
    public void aFurtherCommandsOwnLimitsEndItAlone() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(
                delegated(withProbe("use-memory")).memory(128 * MIB).build()));
        Command hog = sh("use-memory heap 100 2 stay").memory(16 * MIB).build();
        Command spinner = sh("(setsid sh -c 'while :; do :; done' &); sleep 300")
                .cpuTime(Duration.ofMillis(500))
                .build();

        assertThat(sandbox.run(hog).outcome().limit()).hasValue(Limit.MEMORY);
        assertThat(sandbox.run(spinner).outcome().limit()).hasValue(Limit.CPU_TIME);

        assertThat(children().get(0).resolve("cgroup.procs")).content().isEmpty();
        assertThat(sandbox.run(TRUE).outcome().succeeded()).isTrue();
    }

    @Test
    public void aPooledCommandsOwnMemoryIsTheKernelsLimit() throws Exception {
        SandboxPool pool = closing(launcher.prepare(
                delegated(SandboxPolicy.builder()).memory(128 * MIB).build(), 1));
        Path child = children().get(0);

        closing(pool.start(IDLE.toBuilder().memory(32 * MIB).build()));

        assertThat(child.resolve("memory.max")).hasContent(Long.toString(32 * MIB));
    }

    private String cgroupOfCommand(Caller caller, String options) throws Exception {
        String cgroup = awaitNamed(caller.start(options, "exec sleep 300"), "sleep", 1)
                .get(0)
                .file("cgroup");
        caller.ask("kill");
        return cgroup;
    }

    private static SandboxPolicy.Builder delegated(SandboxPolicy.Builder policy) {
        return policy.cgroup(DELEGATED).requireCgroup(true);
    }

    private static List<Path> children() throws IOException {
        try (Stream<Path> entries = Files.list(Path.of(DELEGATED))) {
            return entries.filter(Files::isDirectory).toList();
        }
    }
}
