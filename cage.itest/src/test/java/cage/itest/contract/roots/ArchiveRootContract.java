package cage.itest.contract.roots;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Cage;
import cage.api.Command;
import cage.api.RootCache;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import javax.inject.Inject;
import org.junit.Before;
import org.junit.Test;

/** Sandboxes whose root is a tar file, from the API and from the command line. */
@NeedsNamespaces("Landlock isolation refuses a given root")
public class ArchiveRootContract extends ModelBase {
    private static final String OWN_CACHE = "export XDG_CACHE_HOME=$PWD/cache; ";
    private static final String PACK = "tar -C root -I 'gzip -1' -cf root.tar.gz .";

    @Inject
    private RootCache cache;

    private Path archive;
    private SandboxPolicy policy;

    /** Prints {@code /etc/motd} of the root that its argument names. */
    public static final class PrintMotd {
        public static void main(String[] arguments) throws Exception {
            SandboxPolicy root = SandboxPolicy.builder().rootfs(arguments[0]).build();
            System.out.print(
                    Cage.launcher().run(root, Command.of("cat", "/etc/motd")).stdoutText());
        }
    }

    @Before
    public void packARoot() throws Exception {
        busyboxRoot();
        onHost("mkdir root/etc && echo first > root/etc/motd && " + PACK);
        archive = scratch.resolve("root.tar.gz");
        policy = withScratch().rootfs(archive).build();
        closing(cache::clear);
    }

    @Test
    public void theArchiveIsTheRootAndStaysAsItWasUnpacked() throws Exception {
        Path root = cache.unpack(archive, read -> {});
        String listing = "find " + root + " -printf '%p %C@\\n' | sort";
        String before = onHost(listing);

        assertThat(output(policy, "cat /etc/motd; touch /d/control; touch /etc/new /new /bin/busybox; ls /usr || true"))
                .isEqualTo("first");

        assertThat(scratch.resolve("control")).exists();
        assertThat(onHost(listing)).isEqualTo(before);
    }

    @Test
    public void aPipeAndAnArchiveWithATopFolderAreExplained() throws Exception {
        onHost("mkfifo pipe && tar -cf wrapped.tar root");
        SandboxPolicy piped = withScratch().rootfs(scratch.resolve("pipe")).build();
        SandboxPolicy wrapped =
                withScratch().rootfs(scratch.resolve("wrapped.tar")).build();

        assertThatThrownBy(() -> output(piped, "true")).hasMessageContaining("neither a folder nor a regular file");
        assertThatThrownBy(() -> output(wrapped, "true"))
                .hasMessageContaining("wrapped.tar, which must have bin or usr at its top");
    }

    @Test
    public void launchesThatRaceShareOneRoot() throws Exception {
        List<Future<String>> outputs = new ArrayList<>();
        for (int i = 0; i < 8; i++) {
            outputs.add(aside(() -> output(policy, "cat /etc/motd")));
        }

        for (Future<String> output : outputs) {
            assertThat(output.get()).isEqualTo("first");
        }
        assertThat(cache.list()).extracting(RootCache.Entry::source).containsExactly(archive.toString());
    }

    @Test
    public void aReplacedArchiveServesNewSandboxesAndLeavesRunningOnes() throws Exception {
        SandboxProcess running = closing(launcher.open(policy));
        SandboxPool pool = closing(launcher.prepare(policy, 1));

        onHost("echo second > root/etc/motd && " + PACK);

        Command motd = Command.of("cat", "/etc/motd");
        assertThat(launcher.run(policy, motd).stdoutText()).isEqualTo("second\n");
        assertThat(pool.run(motd).stdoutText()).isEqualTo("second\n");
        assertThat(running.run(motd).stdoutText()).isEqualTo("first\n");
    }

    @Test
    public void clearingSparesARootUntilItsSandboxEnds() throws Exception {
        SandboxProcess running = closing(launcher.open(policy));
        onHost("echo idle > root/etc/motd && tar -C root -cf idle.tar .");
        Path idle = cache.unpack(scratch.resolve("idle.tar"), read -> {});

        assertThat(cache.clear()).extracting(RootCache.Entry::folder).containsExactly(idle);
        assertThat(running.run(Command.of("cat", "/etc/motd")).stdoutText()).isEqualTo("first\n");

        running.destroyForcibly().waitFor();
        assertThat(cache.clear()).extracting(RootCache.Entry::source).containsExactly(archive.toString());
    }

    @Test
    public void aRootIsFreeOnceItsRunHasEndedOrFailed() throws Exception {
        for (int i = 0; i < 10; i++) {
            assertThat(output(policy, "cat /etc/motd")).isEqualTo("first");
            assertThat(cache.clear()).hasSize(1);
            refusal(policy, Command.builder("absent"));
            assertThat(cache.clear()).hasSize(1);
        }
    }

    @Test
    public void aPoolOutlivesAClearing() throws Exception {
        SandboxPool pool = closing(launcher.prepare(policy, 1));

        for (int i = 0; i < 5; i++) {
            cache.clear();
            assertThat(pool.run(Command.of("cat", "/etc/motd")).stdoutText()).isEqualTo("first\n");
        }
    }

    @Test
    public void theCommandSaysWhichRootItSpared() throws Exception {
        String script = OWN_CACHE + """
                mkfifo go
                cage run --rootfs root.tar.gz -- sh -c 'echo up; read line; cat /etc/motd' < go | {
                    exec 3> go; read up; cage cache --clear --json; echo >&3; cat
                }
                cage cache --clear
                """;

        Result result = Typed.run(scratch, script);

        assertThat(result.stdout()).startsWith("[]\nfirst\n").contains(archive.toString());
        assertThat(result.stderr()).isEqualTo("cage: spared the root of " + archive + ", which a sandbox uses\n");
    }

    @Test
    public void anInterruptDoesNotStopAStart() throws Exception {
        Thread.currentThread().interrupt();
        SandboxProcess process = start(policy, sh("exit 3"));

        assertThat(Thread.interrupted()).isTrue();
        assertThat(process.waitFor()).isEqualTo(3);
    }

    @Test
    public void linksInTheArchiveStayInsideTheSandbox() throws Exception {
        Path secret = write("host/secret", "s3cret", "rw-r--r--");
        onHost("ln -s " + secret + " root/etc/leak && ln -s /etc/motd root/etc/control && ln -s " + secret.getParent()
                + " root/mnt && " + PACK);

        assertThat(output(policy, "cat /etc/leak /mnt/secret /etc/control || true"))
                .isEqualTo("first");
    }

    @Test
    public void theSandboxSeesNamesTargetsAndHolesAsTheyWerePacked() throws Exception {
        String names = "$(printf 'caf\\350 caf\\351')";
        onHost("cd root/etc; for name in " + names + "; do echo $((n += 1)) > $name; done; ln -s a//b/ link;"
                + " truncate -s 3G large; echo end >> large; cd ../..;"
                + " tar --format=posix -S -g snapshot -C root -czf root.tar.gz .");

        assertThat(output(policy, "cd /etc; cat " + names + "; readlink link; stat -c %s large; tail -c 4 large"))
                .isEqualTo("1\n2\na//b/\n3221225476\nend");
    }

    @Test
    public void anImageIsRefusedAndNotCached() throws Exception {
        onHost("mkdir -p image/1; tar -C root -cf image/1/layer.tar .;"
                + " echo '[{\"Layers\":[\"1/layer.tar\"]}]' > image/manifest.json; tar -C image -czf root.tar.gz .");

        assertThat(refusal(policy, sh("true"))).hasMessageContainingAll("docker save", "--image docker-archive:FILE");
        assertThat(cache.list()).isEmpty();
    }

    @Test
    public void filesThatOnlyTheirOwnerCanReadAreTheCallers() throws Exception {
        onHost("chmod 700 root root/etc && chmod 600 root/etc/motd && " + PACK);

        RunResult result = run(policy, "cat /etc/motd");

        assertThat(result.stdoutText()).as(result.stderrText()).isEqualTo("first\n");
    }

    @Test
    public void aCutArchiveFailsTheLaunchAndSaysSo() throws Exception {
        onHost("truncate -s 300K root.tar.gz");

        assertThat(refusal(policy, sh("true"))).hasMessageContainingAll(archive.toString(), "damaged or incomplete");
        assertThat(cache.list()).isEmpty();
    }

    @Test
    public void onAClassPathItTakesTheModuleOrNamesIt() throws Exception {
        List<String> with = ChildJvm.command(List.of(), PrintMotd.class, archive.toString());
        String otherJars = onHost("ls " + Run.distribution() + "/lib/*.jar | grep -v cage.archive")
                .replace('\n', ':');
        List<String> without = ChildJvm.onJars(otherJars, List.of(), PrintMotd.class, archive.toString());

        assertThat(onHost(ChildJvm.line(with) + " 2>/dev/null")).isEqualTo("first");
        assertThat(onHost("! " + ChildJvm.line(without))).contains("SandboxException", "cage.archive");
    }

    @Test
    public void theCommandUnpacksInSilenceListsAndClears() throws Exception {
        assumeProgram("zstd");
        assumeProgram("xz");
        onHost("tar -C root -c . > root.tar && zstd -q root.tar -o żółw && xz -0 root.tar");

        assertThat(
                        Typed.output(
                                scratch,
                                OWN_CACHE
                                        + "for root in root.tar.xz żółw; do LC_ALL=C cage run --rootfs $root cat /etc/motd; done"))
                .isEqualTo("first\nfirst\n");
        assertThat(Typed.output(scratch, OWN_CACHE + "cage cache --clear"))
                .contains(scratch + "/żółw", scratch + "/root.tar.xz");
        assertThat(scratch.resolve("cache/cage/roots").toFile().list()).containsExactly("lock");
    }

    @Test
    public void aTerminalShowsProgressTheFirstTimeOnly() throws Exception {
        assumeProgram("script");
        String run = "cage run --rootfs root.tar.gz cat /etc/motd";

        Result result = closing(Typed.onTerminal(scratch, OWN_CACHE + run + "; echo again; " + run))
                .end();

        assertThat(result.stdout()).contains("unpacking the root").endsWith("first\nagain\nfirst\n");
    }

    @Test
    public void theCommandRefusesWhatIsNoArchive() throws Exception {
        Files.writeString(scratch.resolve("page.tar"), "<html>Not found</html>");

        Result result = Typed.run(scratch, OWN_CACHE + "cage run --rootfs page.tar true");

        assertThat(result.status()).isEqualTo(125);
        assertThat(result.stderr()).hasLineCount(1).contains(scratch + "/page.tar", "not a tar file");
    }

    @Test
    public void aFullDiskLeavesNothingAndAReadOnlyCacheServes() throws Exception {
        String script = OWN_CACHE + """
                mkdir cache; mount -t tmpfs -o size=256k cache cache
                "$@" || ls cache/cage/roots
                mount -t tmpfs -o size=16m cache cache; "$@"
                mount -o remount,bind,ro cache; "$@"
                """;
        List<String> command = new ArrayList<>(unshared(script));
        command.addAll(List.of(Run.cageCommand().toString(), "run", "--backend", backend));
        command.addAll(List.of("--rootfs", "root.tar.gz", "cat", "/etc/motd"));

        Process process = spawn(new ProcessBuilder(command).redirectErrorStream(true));

        assertThat(process.inputReader().lines())
                .containsExactly(
                        "cage: cannot unpack " + archive + ": No space left on device", "lock", "first", "first");
    }
}
