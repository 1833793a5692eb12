package cage.itest.contract.limits;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.Examination;
import cage.api.Finding;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.api.SyscallGroup;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Probes;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.nio.file.Path;
import java.util.List;
import org.junit.Before;
import org.junit.Test;

/** A sandbox with {@code cpus} stays on them. Where a cgroup is delegated, it runs in that. */
public class PinningContract extends ModelBase {
    private static final int WAYS = 7;
    private static final String ALLOWED = "Cpus_allowed_list";
    private static final String COUNTS = "nproc; getconf _NPROCESSORS_ONLN; grep -c ^processor /proc/cpuinfo";

    /** Two processors of this JVM. */
    private int outside;

    private int inside;
    private Path probe;

    @Before
    public void needsTwoProcessors() throws Exception {
        int[] own =
                SandboxPolicy.builder()
                        .cpus(HostProcess.of(ProcessHandle.current().pid()).status(ALLOWED))
                        .build()
                        .cpus()
                        .stream()
                        .mapToInt(Integer::intValue)
                        .toArray();
        assumeTrue("needs two processors", own.length >= 2);
        outside = own[0];
        inside = own[1];
        probe = Probes.compile("move");
    }

    @Test
    public void noCallLeadsOut() throws Exception {
        assertMoves(unpinned(), move(outside), "ok " + outside);

        assertMoves(pinned(inside), move(outside), "EINVAL " + inside);
        assertMoves(pinned(inside), move(outside, inside), "ok " + inside);
        assertMoves(pinned(inside).memory(64 << 20).processes(16), move(outside), "EINVAL " + inside);
        assertMoves(pinned(inside).mountProc(false), move(outside, inside), "ok " + inside);
    }

    @Test
    public void aProgramChoosesAmongThem() throws Exception {
        assertMoves(pinned(outside, inside), move(inside), "ok " + inside);
        assertMoves(pinned(outside, inside), move(outside), "ok " + outside);
    }

    @Test
    @NeedsNamespaces("Landlock isolation has no groups, no fake root and no host pids")
    public void noOptionOpensAWayOut() throws Exception {
        SyscallGroup[] all = SyscallGroup.all().toArray(SyscallGroup[]::new);
        String nested = "unshare -Urpf --mount-proc sh -c '" + move(outside) + "; true'";
        assertMoves(unpinned().allowSyscalls(all), nested, "ok " + outside);

        assertMoves(pinned(inside).allowSyscalls(all), nested, "ok " + inside);
        assertMoves(pinned(inside).pidNamespace(false), move(outside), "ok " + inside);
        assertMoves(pinned(inside).allowSyscalls(SyscallGroup.DEBUG), move(outside), "EINVAL " + inside);
        assertMoves(pinned(inside).fakeRoot(true), move(outside), "EINVAL " + inside);
    }

    @Test
    @NeedsNamespaces("Landlock isolation cannot start where the host has the only listener")
    public void whereTheHostHasTheOnlyListenerTheCallHasNoEffect() throws Exception {
        String script = "taskset -c %d grep %s /proc/self/status | cut -f2".formatted(outside, ALLOWED);

        assertThat(caller(Probes.compile("refusing").toString(), "listener").run("cpus=" + inside, script))
                .isEqualTo("exit 0: " + inside);
    }

    @Test
    public void furtherAndPooledCommandsStayToo() throws Exception {
        Command leave = sh(move(outside)).build();
        SandboxProcess sandbox =
                closing(launcher.open(uniqueName(), pinned(inside).build()));
        SandboxProcess byName = closing(launcher.directory().exec(sandbox.name(), leave));
        SandboxPool pool = closing(launcher.prepare(pinned(inside).build(), 1));

        assertEachWay(byName.inputReader().lines().toList(), "EINVAL " + inside);
        assertEachWay(sandbox.run(leave).stdoutText().lines().toList(), "EINVAL " + inside);
        assertEachWay(pool.run(leave).stdoutText().lines().toList(), "EINVAL " + inside);
        assertThat(launcher.directory().inspect(sandbox.name()).policy()).containsEntry("cpus", List.of("" + inside));
    }

    @Test
    public void theInitHasThemAndCannotBeMoved() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(pinned(outside, inside).build()));
        HostProcess init = HostProcess.of(sandbox.pid());
        String both = init.status(ALLOWED);

        assertThat(both).isIn(outside + "," + inside, outside + "-" + inside);
        assertThat(sandbox.run(sh("taskset -pc " + inside + " $$ && ! taskset -pc " + inside + " $PPID")
                                .build())
                        .outcome()
                        .succeeded())
                .isTrue();
        assertThat(init.status(ALLOWED)).isEqualTo(both);
        assertThat(HostProcess.of(closing(launcher.open(pinned(inside).build())).pid())
                        .status(ALLOWED))
                .isEqualTo("" + inside);
    }

    @Test
    public void aProcessorThatIsNotThereFailsTheLaunch() throws Exception {
        assertThat(refusal(pinned(inside, 8191).build(), sh("true")))
                .hasMessageContainingAll("lacks processor 8191,", "choose from ", "is no count");
        assertThatThrownBy(() -> closing(launcher.prepare(pinned(8191).build(), 1)))
                .hasMessageContaining("lacks processor 8191,");
    }

    @Test
    public void aPinnedCallerMayNameOthers() throws Exception {
        String script = "grep " + ALLOWED + " /proc/self/status | cut -f2";
        var caller = caller("taskset", "-c", "" + outside);

        assertThat(caller.run("", script)).isEqualTo("exit 0: " + outside);
        assertThat(caller.run("cpus=" + inside, script)).isEqualTo("exit 0: " + inside);
    }

    @Test
    public void programsCountOnlyThem() throws Exception {
        assertThat(output(DEFAULTS, COUNTS)).isEqualTo(onHost(COUNTS));
        assertThat(output(pinned(inside).build(), COUNTS)).isEqualTo("1\n1\n1");
        assertThat(output(pinned(outside, inside).build(), COUNTS)).isEqualTo("2\n2\n2");
    }

    @Test
    @NeedsNamespaces("Landlock isolation has only the host's root")
    public void anyRootShowsThemAsOnline() throws Exception {
        String online = "cat /sys/devices/system/cpu/online";

        assertThat(output(pinned(inside).rootfs(busyboxRoot()).build(), online)).isEqualTo("" + inside);
        assertThat(output(pinned(inside).writableRoot(true).build(), online)).isEqualTo("" + inside);
    }

    @Test
    public void theDoctorNamesTheOption() throws Exception {
        Examination refused =
                launcher.examine(pinned(inside).build(), Command.of("taskset", "-c", "" + outside, "true"));
        Examination granted =
                launcher.examine(pinned(inside).build(), Command.of("taskset", "-c", "" + inside, "true"));

        assertThat(refused.findings())
                .filteredOn(finding -> finding.kind().equals(Finding.Kind.DENIED_CALL))
                .singleElement()
                .satisfies(finding -> assertThat(finding.detail()).contains("--cpus"));
        assertThat(granted.findings()).noneMatch(finding -> finding.kind().equals(Finding.Kind.DENIED_CALL));
    }

    private SandboxPolicy.Builder unpinned() {
        SandboxPolicy.Builder policy = SandboxPolicy.builder().readOnly(probe, probe.toString());
        String delegated = System.getProperty("cage.itest.cgroup");
        return delegated == null ? policy : policy.cgroup(Path.of(delegated));
    }

    private SandboxPolicy.Builder pinned(int... cpus) {
        return unpinned().cpus(cpus);
    }

    private String move(int... cpus) {
        StringBuilder script = new StringBuilder(probe.toString());
        for (int cpu : cpus) {
            script.append(' ').append(cpu);
        }
        return script.toString();
    }

    private void assertMoves(SandboxPolicy.Builder policy, String script, String expected) throws Exception {
        assertEachWay(output(policy.build(), script).lines().toList(), expected);
    }

    private static void assertEachWay(List<String> lines, String expected) {
        assertThat(lines).hasSize(WAYS).allMatch(line -> line.matches("[a-z-]+ " + expected), expected);
    }
}
