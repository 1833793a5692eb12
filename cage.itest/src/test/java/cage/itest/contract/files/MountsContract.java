package cage.itest.contract.files;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.junit.Test;

/** Binds, tmpfs and given roots. */
public class MountsContract extends ModelBase {
    private static final String CHANGE = "echo new >file; mkdir folder; chmod 600 file; true";

    @Test
    public void aFolderCanBeChangedOnlyThroughAWritableBind() throws Exception {
        Path file = write("file", "old", "rw-r--r--");
        String target = renamed(scratch, "/d");

        assertThat(output(
                        SandboxPolicy.builder()
                                .readOnly(handOver(scratch), target)
                                .directory(target)
                                .build(),
                        CHANGE + "; cat file"))
                .isEqualTo("old");
        assertThat(onHost("ls; stat -c %a file")).isEqualTo("file\n644");

        output(
                SandboxPolicy.builder()
                        .writable(scratch, target)
                        .directory(target)
                        .build(),
                CHANGE);
        assertThat(file).hasContent("new");
        assertThat(onHost("ls; stat -c %a file")).isEqualTo("file\nfolder\n600");
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses a bind under another name")
    public void aSingleFileCanBeBound() throws Exception {
        Path kept = write("kept", "old", "rw-r--r--");
        Path changed = write("changed", "old", "rw-r--r--");
        SandboxPolicy policy = SandboxPolicy.builder()
                .readOnly(kept, "/a/deep/kept")
                .writable(changed, "/tmp/changed")
                .readOnly(kept, "/etc/hosts")
                .build();

        assertThat(output(policy, "echo new | tee /a/deep/kept >/tmp/changed; cat /a/deep/kept /etc/hosts"))
                .isEqualTo("oldold");
        assertThat(kept).hasContent("old");
        assertThat(changed).hasContent("new");
    }

    @Test
    public void aSingleFileCanKeepItsNameAndShowsNothingBesideIt() throws Exception {
        Path kept = write("kept", "old", "rw-r--r--");
        Path changed = write("changed", "old", "rw-r--r--");
        write("beside", "hidden", "rw-r--r--");
        handOver(scratch);
        SandboxPolicy policy = SandboxPolicy.builder()
                .readOnly(kept)
                .writable(changed)
                .directory(scratch.toString())
                .build();

        assertThat(output(policy, "echo new | tee kept >changed; cat beside kept; true"))
                .isEqualTo("old");

        assertThat(kept).hasContent("old");
        assertThat(changed).hasContent("new");
    }

    @Test
    public void aSourceMayBeALinkAndATargetMayBeTheHostsPath() throws Exception {
        Path folder = write("a b,c:d\\e/file", "text", "rw-r--r--").getParent();
        Path link = Files.createSymbolicLink(scratch.resolve("link"), folder);
        SandboxPolicy policy = SandboxPolicy.builder()
                .readOnly(link, renamed(link, "/linked"))
                .readOnly(folder, folder.toString())
                .build();

        assertThat(output(policy, Command.builder("cat", renamed(link, "/linked") + "/file", folder + "/file")))
                .isEqualTo("texttext");
    }

    @Test
    @NeedsNamespaces("Landlock isolation has no tmpfs")
    public void aTmpfsHoldsWhatItsSizeSays() throws Exception {
        for (String target : List.of("/t", "/tmp")) {
            SandboxPolicy policy =
                    SandboxPolicy.builder().tmpfs(target, 1 << 20).build();

            assertThat(output(policy, "cd " + target + "; head -c 2M /dev/zero >file; wc -c <file"))
                    .isEqualTo("1048576");
        }
    }

    @Test
    public void readOnlyCoversSubmounts() throws Exception {
        // Before Linux 6.3 a tmpfs cannot be id-mapped, so root's command is a stranger to the whole bind.
        String prepare = "chmod 777 .; mkdir sub; mount -t tmpfs none sub; touch sub/seen; exec \"$@\"";
        Caller caller = caller(unshared(prepare), List.of());
        String target = renamed(scratch, "/d");
        String script = "cd " + target + "; mkdir sub/new; ls sub";

        assertThat(caller.run("ro=" + scratch + "=" + target, script))
                .startsWith("exit 0: seen|")
                .contains(Run.isLandlock() ? "Permission denied" : "Read-only file system");
        assertThat(caller.run("rw=" + scratch + "=" + target, script)).isEqualTo("exit 0: new|seen");
    }

    @Test
    @NeedsNamespaces("Landlock isolation has no mounts")
    public void bindsAreNosuidAndNodev() throws Exception {
        SandboxPolicy policy = withScratch()
                .readOnly(scratch, "/r")
                .readOnly("/dev", "/devices")
                .build();

        assertThat(output(policy, "grep -E ' /(d|r|usr) [rw]' /proc/self/mountinfo | cut -d' ' -f6")
                        .lines())
                .hasSize(3)
                .allMatch(flags -> flags.contains("nosuid,nodev"));
        assertThat(output(policy, "head -c 1 /devices/zero | wc -c; head -c 1 /dev/zero | wc -c"))
                .isEqualTo("0\n1");
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses a bind under another name")
    public void aDeviceWorksOrIsRefused() throws Exception {
        SandboxPolicy harmless = SandboxPolicy.builder()
                .writable("/dev/zero", "/z")
                .readOnly("/dev/null", "/etc/services")
                .build();
        SandboxPolicy other =
                SandboxPolicy.builder().writable("/dev/ptmx", "/p").build();

        assertThat(output(harmless, "echo x >/z && head -c 3 /z | cat - /etc/services | wc -c"))
                .isEqualTo("3");
        assertThat(refusal(other, sh("true"))).hasMessageContainingAll("/dev/ptmx", "it is a device", "leave it out");
    }

    @Test
    @NeedsNamespaces("Landlock isolation has no tmpfs")
    public void theOrderOfMountsDoesNotMatter() throws Exception {
        Path outer = write("outer/inner/hidden", "", "rw-r--r--").getParent().getParent();
        Path inner = write("inner/deep/hidden", "", "rw-r--r--").getParent().getParent();
        List<Consumer<SandboxPolicy.Builder>> mounts = new ArrayList<>(List.of(
                policy -> policy.readOnly(outer, "/m"),
                policy -> policy.tmpfs("/m-beside"),
                policy -> policy.writable(inner, "/m/inner"),
                policy -> policy.tmpfs("/m/inner/deep")));

        for (int round = 0; round < 2; round++) {
            SandboxPolicy.Builder policy = SandboxPolicy.builder();
            mounts.forEach(mount -> mount.accept(policy));

            assertThat(output(policy.build(), "touch /m/denied /m/inner/new /m/inner/deep/new; find /m -type f | sort"))
                    .isEqualTo("/m/inner/deep/new\n/m/inner/new");
            Files.delete(inner.resolve("new"));
            Collections.reverse(mounts);
        }
    }

    @Test
    @NeedsNamespaces("Landlock isolation has no tmpfs")
    public void noMountPointIsLeftInABind() throws Exception {
        SandboxPolicy policy = withScratch().tmpfs("/d/absent").build();

        assertThat(refusal(policy, sh("true"))).hasMessageContaining("/d/absent");
        assertThat(scratch).isEmptyDirectory();

        Files.createDirectory(scratch.resolve("absent"));
        output(policy, "touch /d/absent/file");
        assertThat(scratch.resolve("absent")).isEmptyDirectory();
    }

    @Test
    @NeedsNamespaces("Landlock isolation has no tmpfs")
    public void aMountPointThatAReadOnlyFolderLacksIsMadeInMemory() throws Exception {
        Path file = write("file", "text", "rw-r--r--");
        SandboxPolicy policy = SandboxPolicy.builder()
                .readOnly(scratch, "/d")
                .tmpfs("/d/absent")
                .readOnly(file, "/usr/absent/file")
                .build();

        assertThat(
                        output(
                                policy,
                                "touch /d/denied /usr/denied /d/absent/new; cat /usr/absent/file; find /d /usr/denied -type f | sort"))
                .isEqualTo("text/d/absent/new\n/d/file");
        assertThat(onHost("ls")).isEqualTo("file");
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses a bind under another name")
    public void aLinkCannotLeadAMountOutsideTheSandbox() throws Exception {
        Path root = busyboxRoot();
        Path source = write("source/file", "", "rw-r--r--").getParent();
        Path outside = write("outside/secret", "", "rw-r--r--").getParent();
        onHost("mkdir bind && for d in bind root; do ln -s $PWD/outside $d/absolute; ln -s ../outside $d/relative;"
                + " ln -s ../../../../../../..$PWD/outside $d/climbing; done");
        String before = snapshot();

        for (String link : List.of("/absolute", "/relative", "/climbing", "/absolute/new", "/relative/new")) {
            for (SandboxPolicy.Builder policy : List.of(
                    SandboxPolicy.builder()
                            .writable(scratch.resolve("bind"), "/d")
                            .readOnly(source, "/d" + link),
                    SandboxPolicy.builder().rootfs(root).readOnly(source, link))) {
                String script = "ls %s/ /d%1$s/ %s".formatted(link, outside);
                try {
                    assertThat(run(policy.build(), script).stdoutText())
                            .contains("file")
                            .doesNotContain("secret");
                } catch (SandboxException refused) {
                    assertThat(refused).hasMessageContaining(link);
                }
            }
        }

        assertThat(snapshot()).isEqualTo(before);
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses a given root")
    public void aGivenRootIsNeverModified() throws Exception {
        Path root = busyboxRoot();
        Path data = write("data/file", "text", "rw-r--r--").getParent();
        String before = snapshot();
        SandboxPolicy policy = SandboxPolicy.builder()
                .rootfs(root)
                .readOnly(data, "/not/in/the/root")
                .tmpfs("/work")
                .build();

        assertThat(output(
                        policy,
                        "touch /new /bin/new /bin/busybox; touch /work/a /tmp/b ~/c && cat /not/in/the/root/file"))
                .isEqualTo("text");

        assertThat(snapshot()).isEqualTo(before);
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses a given root")
    public void aGivenRootReplacesTheHostsPrograms() throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder().rootfs(busyboxRoot()).build();
        write("root/etc/motd", "its own", "rw-r--r--");

        assertThat(output(policy, "test ! -e /usr && echo $$ $(id -un) $(cat /etc/motd /dev/null) >/dev/stdout"))
                .isEqualTo("2 sandbox its own");
    }

    private String snapshot() throws Exception {
        return onHost("find . -printf '%p %y %m %U %s %C@\\n' | sort");
    }
}
