package cage.bench.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import cage.api.Cage;
import cage.api.Command;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The comparison is fair only while both sides build the same sandbox. */
class BubblewrapTest {
    private static SandboxLauncher launcher;
    private static Bubblewrap bubblewrap;

    @BeforeAll
    static void copyTheDefaultSandbox(@TempDir Path scratch) throws Exception {
        assumeTrue(Files.isExecutable(Path.of("/usr/bin/bwrap")), "bubblewrap is not installed");
        launcher = Cage.launcher();
        bubblewrap = Bubblewrap.like(launcher, scratch);
    }

    @Test
    void bothHaveTheSameMounts() throws Exception {
        String script = "cat /proc/self/mountinfo";
        assertThat(comparable(inBubblewrap(script)))
                .contains(new MountLine("/tmp", "tmpfs", false), new MountLine("/dev/pts", "devpts", false))
                .anyMatch(
                        mount -> mount.target().equals("/proc") && mount.type().equals("proc"))
                .containsExactlyInAnyOrderElementsOf(comparable(inCage(script)));
    }

    @Test
    void bothHaveOneFilterAndNoPrivilege() throws Exception {
        String script = "grep -E '^(Uid|Gid|CapEff|NoNewPrivs|Seccomp.*):' /proc/self/status";
        assertThat(inBubblewrap(script)).contains("Seccomp:\t2").isEqualTo(inCage(script));
    }

    @Test
    void bothFiltersDenyANewUserNamespace() throws Exception {
        String script = "unshare --user true 2>/dev/null; echo $?";
        assertThat(linesOf(new ProcessBuilder("sh", "-c", script).start())).containsExactly("0");
        assertThat(inBubblewrap(script)).containsExactly("1").isEqualTo(inCage(script));
    }

    @Test
    void bothLeaveTheSameNamespaces() throws Exception {
        String script = "for n in user pid mnt ipc uts cgroup net; do readlink /proc/self/ns/$n; done";
        List<String> hosts = linesOf(new ProcessBuilder("sh", "-c", script).start());
        assertThat(inCage(script)).hasSize(7).doesNotContainAnyElementsOf(hosts);
        assertThat(inBubblewrap(script)).hasSize(7).doesNotContainAnyElementsOf(hosts);
    }

    /**
     * Leaves out what bubblewrap's options cannot change: --dev makes /dev a tmpfs and binds the devices writable, and
     * for root --proc covers parts of /proc.
     */
    private static List<MountLine> comparable(List<String> mountinfo) {
        return MountLine.parse(mountinfo).stream()
                .filter(mount ->
                        !mount.target().equals("/dev") && !mount.target().startsWith("/proc/"))
                .map(mount ->
                        mount.target().startsWith("/dev/") ? new MountLine(mount.target(), mount.type(), false) : mount)
                .toList();
    }

    private static List<String> inCage(String script) throws Exception {
        return linesOf(launcher.start(SandboxPolicy.defaults(), Command.of("sh", "-c", script)));
    }

    private static List<String> inBubblewrap(String script) throws Exception {
        return linesOf(bubblewrap.command("sh", "-c", script).start());
    }

    private static List<String> linesOf(Process process) throws Exception {
        List<String> lines = process.inputReader(UTF_8).lines().toList();
        Processes.finish(process);
        return lines;
    }
}
