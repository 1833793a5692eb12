package cage.itest.contract.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.SyscallGroup;
import cage.itest.harness.KernelLandlock;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.ModelBase;
import java.io.RandomAccessFile;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.junit.Test;

/** A socket or FIFO leads to the host only where the policy means it to. */
public class PassagesContract extends ModelBase {
    private static final String ALL = "connect write read";

    private final List<Path> fifos = new ArrayList<>();

    @Test
    public void thoseInAReadOnlyFolderLeadNowhere() throws Exception {
        Path folder = serveIn("d");
        serveIn("d/a/b");

        for (String target : Run.isLandlock()
                ? List.of(folder.toString())
                : List.of(folder.toString(), "/d", "/tmp/d", "/home/sandbox/d")) {
            assertThat(reachedOfTheClosed(policy().readOnly(folder, target), target, target + "/a/b"))
                    .as(target)
                    .isEmpty();
        }
        assertThat(reached(policy().writable(folder), folder + "/a/b")).isEqualTo(ALL);
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses nearly all of these options")
    public void noOptionOpensThem() throws Exception {
        Path folder = serveIn("d");

        for (SandboxPolicy.Builder policy : List.of(
                policy().pidNamespace(false),
                policy().mountProc(false),
                policy().user(0, 0),
                policy().allowSyscalls(SyscallGroup.NAMESPACES),
                policy().tmpfs("/d/absent"))) {
            assertThat(reached(policy.readOnly(folder, "/d"), "/d"))
                    .as("%s", policy.build())
                    .isEmpty();
        }
    }

    @Test
    public void oneThatThePolicyNamesWorks() throws Exception {
        Path folder = serveIn("d");
        Path socket = folder.resolve("socket");
        Path fifo = folder.resolve("fifo");

        assertThat(reached(policy().readOnly(socket).readOnly(fifo), folder.toString()))
                .isEqualTo(ALL);
        assertThat(reachedOfTheClosed(policy().readOnly(folder).readOnly(socket), folder.toString()))
                .isEqualTo("connect");
        SandboxPolicy.Builder named = policy().readOnly(folder).writable(fifo);
        if (Run.isLandlock()) {
            assertThat(refusal(named.build(), sh("true"))).hasMessageContaining("holds a FIFO");
        } else {
            assertThat(reached(named, folder.toString())).isEqualTo("write read");
        }
    }

    @Test
    public void theNearestBindDecides() throws Exception {
        Path outer = serveIn("d");
        Path inner = serveIn("d/in");
        SandboxPolicy.Builder openInside = policy().readOnly(outer).writable(inner);
        SandboxPolicy.Builder closedInside = policy().writable(outer).readOnly(inner);

        assertThat(reachedOfTheClosed(openInside, outer.toString())).isEmpty();
        assertThat(reachedOfTheClosed(openInside, inner.toString())).isEqualTo(Run.isLandlock() ? "connect" : ALL);
        if (!Run.isLandlock()) { // which refuses a read-only bind inside a writable one
            assertThat(reached(closedInside, outer.toString())).isEqualTo(ALL);
            assertThat(reached(closedInside, inner.toString())).isEmpty();
        }
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses a given root")
    public void thoseInAGivenRootOrUnderCopyOnWriteLeadNowhere() throws Exception {
        Path root = busyboxRoot();
        Path folder = serveIn("root/run");

        assertThat(reached(policy().rootfs(root), "/run")).isEmpty();
        assertThat(reached(policy().copyOnWrite(folder, "/run"), "/run")).isEmpty();
        assertThat(reached(policy().rootfs(root).writable(folder, "/run"), "/run"))
                .isEqualTo(ALL);
    }

    @Test
    public void oneThatIsMountedInTheFolderLeadsNowhere() throws Exception {
        serveIn("real");
        String prepare = "chmod 777 .; mkdir -m 777 d; touch d/socket d/fifo;"
                + " mount --bind real/socket d/socket; mount --bind real/fifo d/fifo; exec \"$@\"";
        Caller caller = caller(unshared(prepare), List.of());
        String folder = scratch + "/d";
        String bind = "ro=" + probe() + "=" + probe() + " %s=" + folder + "=" + folder;

        assertThat(caller.run(bind.formatted("ro"), attempts(folder)))
                .matches(Run.isLandlock() ? "SandboxException: landlock isolation cannot enforce .*" : "exit 0:");
        assertThat(caller.run(bind.formatted("rw"), attempts(folder))).isEqualTo("exit 0: " + ALL);
    }

    /** Without an overlay, a root is searched like any bind. */
    @Test
    @NeedsNamespaces("Landlock isolation refuses a given root")
    public void oneInAGivenRootThatGetsNoOverlayLeadsNowhere() throws Exception {
        Path root = busyboxRoot();
        serveIn("root/run");
        String cage = Probes.compile("refusing") + " overlay " + Run.cageCommand() + " run --backend " + backend
                + " --rootfs root --ro " + probe();
        String script = " -- sh -c '" + attempts("/run") + "'";

        assertThat(onHost(cage + " cat /proc/self/mountinfo")).contains(root.getFileName() + "/bin /bin ");
        assertThat(onHost(cage + script + "")).isEmpty();
        assertThat(onHost(cage + " --rw root/run:/run" + script + "")).isEqualTo(ALL);
    }

    @Test
    public void aFolderThatCannotBeListedHidesNone() throws Exception {
        Path folder = serveIn("d/blind").getParent();
        String target = renamed(handOver(folder), "/tmp/d");
        onHost("chmod 111 d/blind");
        closing(() -> onHost("chmod 755 d/blind"));

        assertClosedOrRefused(policy().readOnly(folder, target), target + "/blind");
        assertThat(reached(policy().writable(folder, target), target + "/blind"))
                .isEqualTo(ALL);
    }

    @Test
    public void aStrangersFolderThatCannotBeListedIsClosed() throws Exception {
        assumeRoot();
        Path blind = serveIn("d/blind");
        String target = renamed(handOver(blind.getParent()), "/tmp/d");
        onHost("chown 4242:4242 d/blind && chmod 711 d/blind");

        assertClosedOrRefused(policy().readOnly(blind.getParent(), target), target + "/blind");
        assertThat(reached(policy().writable(blind.getParent(), target), target + "/blind"))
                .isEqualTo(ALL);
        assertThat(refusal(policy().readOnly(blind, renamed(blind, "/d")).build(), sh("true")))
                .hasMessageContainingAll(blind.toString(), "must be able to list");
    }

    @Test
    public void oneDeepInALargeFolderLeadsNowhere() throws Exception {
        serveIn("d/a/b/c");
        onHost("cd d && seq 3000 | xargs touch");

        assertThat(reachedOfTheClosed(policy().readOnly(scratch.resolve("d")), scratch + "/d/a/b/c"))
                .isEmpty();
    }

    @Test
    @NeedsNamespaces("only a mount can cover what is too deep to search")
    public void aFolderTooDeepToSearchIsClosed() throws Exception {
        closing(() -> onHost("rm -rf d"));
        onHost("mkdir -p d$(printf /%0250d $(seq 20))");
        Path folder = scratch.resolve("d");
        String depth = "cd /d; n=0; while cd -P 0* 2>/dev/null; do n=$((n + 1)); done; echo $n";

        assertThat(output(policy().readOnly(folder, "/d").build(), depth)).isEqualTo("16");
        assertThat(output(policy().writable(folder, "/d").build(), depth)).isEqualTo("20");
    }

    @Test
    public void nothingIsSentThroughOneThatAppearsLater() throws Exception {
        assumeSocketRules();
        Path closed = Files.createDirectory(scratch.resolve("ro"));
        Path open = handOver(Files.createDirectory(scratch.resolve("rw")));
        SandboxPolicy policy = policy().readOnly(closed, renamed(closed, "/ro"))
                .writable(open, renamed(open, "/rw"))
                .build();
        SandboxProcess sandbox = closing(launcher.open(policy));
        serveIn("ro");
        serveIn("rw");

        assertThat(sandbox.run(Command.of("sh", "-c", attempts(renamed(closed, "/ro"))))
                        .stdoutText())
                .doesNotContain("connect", "write");
        assertThat(sandbox.run(Command.of("sh", "-c", attempts(renamed(open, "/rw"))))
                        .stdoutText())
                .isEqualToIgnoringNewLines(ALL);
    }

    /** The caller gets a small root, so that the search does not go through all of this machine. */
    @Test
    @NeedsNamespaces("Landlock isolation refuses a bind that holds /proc")
    public void aBindOfTheHostsRootIsNoException() throws Exception {
        assumeSocketRules();
        serveIn("early");
        Files.createDirectory(scratch.resolve("late"));
        String prepare = "chmod 755 .; mkdir new; mount -t tmpfs -o mode=755 none new;"
                + " for d in /usr /bin /lib* /etc /dev /proc $JAVA_HOME ${HOME%/*} " + Run.stage() + "; do"
                + " mkdir -p new$d; mount --rbind $d new$d; done;"
                + " cd new; mkdir old; pivot_root . old; umount -l old; exec \"$@\"";
        Caller caller = caller(unshared(prepare), List.of());
        String host = "/host" + scratch;
        String options = "ro=" + probe() + "=" + probe() + " ro=/=/host";

        assertThat(caller.run(options, attempts(host + "/early"))).isEqualTo("exit 0:");

        caller.start(options, "until [ -e " + host + "/go ]; do sleep 0.1; done; " + attempts(host + "/late"));
        serveIn("late");
        onHost("touch go");

        assertThat(caller.ask("read")).isEqualTo("read");
    }

    @Test
    public void aFurtherCommandReachesTheSocketOfAnother() throws Exception {
        assumeProgram("perl");
        SandboxProcess sandbox = closing(launcher.open(policy().build()));
        String server = "$| = 1; $s = IO::Socket::UNIX->new(Local => '/tmp/socket', Listen => 1); print qq(up\\n); <>";
        SandboxProcess serving = closing(sandbox.exec(Command.of("perl", "-MIO::Socket::UNIX", "-e", server)));
        assertThat(serving.inputReader().readLine()).isEqualTo("up");

        assertThat(sandbox.run(Command.of(probe().toString(), "connect", "/tmp/socket"))
                        .stdoutText())
                .isEqualToIgnoringNewLines("done");
    }

    @Test
    public void theSandboxsOwnWorkWhereverItCanWrite() throws Exception {
        Path writable = handOver(Files.createDirectory(scratch.resolve("rw")));
        SandboxPolicy.Builder policy = policy().writable(writable);
        if (!Run.isLandlock()) {
            policy.copyOnWrite(Files.createDirectory(scratch.resolve("cow")), "/cow");
        }
        List<String> folders = andWithNamespaces(List.of("/tmp", "/dev/shm", "~", writable.toString()), "/cow");
        String script = "for d in %s; do %s own-socket $d/socket; %2$s own-fifo $d/fifo; done";

        assertThat(output(policy.build(), script.formatted(String.join(" ", folders), probe()))
                        .lines())
                .hasSize(2 * folders.size())
                .containsOnly("done");
    }

    private void assumeSocketRules() throws Exception {
        assumeTrue(
                "this kernel's Landlock has no rules for sockets", Run.isLandlock() || KernelLandlock.hasSocketRules());
    }

    /** Makes a folder with a listening {@code socket} and a {@code fifo} that has bytes to read, both open to all. */
    private Path serveIn(String name) throws Exception {
        Path folder = Files.createDirectories(scratch.resolve(name));
        Path socket = folder.resolve("socket");
        closing(ServerSocketChannel.open(StandardProtocolFamily.UNIX)).bind(UnixDomainSocketAddress.of(socket), 50);
        Files.setPosixFilePermissions(socket, PosixFilePermissions.fromString("rw-rw-rw-"));
        onHost("mkfifo -m 666 " + name + "/fifo");
        closing(new RandomAccessFile(folder.resolve("fifo").toFile(), "rw")).write(new byte[50]);
        fifos.add(folder.resolve("fifo"));
        return handOver(folder);
    }

    private static Path probe() throws Exception {
        return Probes.compile("attempt-passage", "-static");
    }

    private static SandboxPolicy.Builder policy() throws Exception {
        return SandboxPolicy.builder().readOnly(probe());
    }

    /** Returns the actions that succeed in the folders, which must exist. */
    private String reached(SandboxPolicy.Builder policy, String... folders) throws Exception {
        return output(policy.build(), attempts(folders));
    }

    /** The same where a read-only folder has a FIFO. Landlock isolation refuses that, and starts once they are gone. */
    private String reachedOfTheClosed(SandboxPolicy.Builder policy, String... folders) throws Exception {
        try {
            return reached(policy, folders);
        } catch (SandboxException refused) {
            assertThat(Run.isLandlock()).as("%s", refused).isTrue();
            assertThat(refused).hasMessageContainingAll("landlock isolation cannot enforce", scratch.toString());
        }
        for (int i = 0; i < fifos.size(); i++) {
            Files.move(fifos.get(i), scratch.resolve("aside-" + i));
        }
        String reached = reached(policy, folders);
        for (int i = 0; i < fifos.size(); i++) {
            Files.move(scratch.resolve("aside-" + i), fifos.get(i));
        }
        return reached;
    }

    /** Landlock isolation has nothing to cover a folder with that it cannot search. */
    private void assertClosedOrRefused(SandboxPolicy.Builder policy, String blind) throws Exception {
        if (Run.isLandlock()) {
            assertThat(refusal(policy.build(), sh("true"))).hasMessageContaining("must be able to list");
        } else {
            assertThat(reached(policy, blind)).isEmpty();
        }
    }

    private static String attempts(String... folders) throws Exception {
        return "set -e; try() { answer=$(" + probe() + " $1 $2); [ $answer != done ] || reached=\"$reached $1\"; };"
                + " for d in " + String.join(" ", folders) + "; do"
                + " test -d $d; try connect $d/socket; try write $d/fifo; try read $d/fifo; done; echo $reached";
    }
}
