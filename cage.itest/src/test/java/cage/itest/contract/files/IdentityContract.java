package cage.itest.contract.files;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SandboxPolicy;
import cage.api.User;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.Test;

/** Who the command is, inside the sandbox and on the host. */
public class IdentityContract extends ModelBase {
    @Test
    public void theCommandIsAnOrdinaryUserWithAHome() throws Exception {
        String script = "id -u; id -g; id -un; id -gn; touch ~/probe && pwd; getent passwd $(id -u) | cut -d: -f6";

        if (Run.isLandlock()) {
            String gid = Run.isRoot() ? Integer.toString(Run.HOST_USER) : onHost("id -g");
            assertThat(output(DEFAULTS, script + "; ls /home/sandbox/"))
                    .matches(HOST_UID + "\n" + gid + "\nsandbox\nsandbox\n(/.*/cage-private-.*)\n\\1\nprobe");
        } else {
            assertThat(output(DEFAULTS, script))
                    .isEqualTo("1000\n1000\nsandbox\nsandbox\n/home/sandbox\n/home/sandbox");
        }
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses another user")
    public void anotherIdentityHasNamesAndAHomeToo() throws Exception {
        for (User user : List.of(User.of(1234, 4321), User.of(0, 0))) {
            SandboxPolicy policy =
                    SandboxPolicy.builder().user(user.uid(), user.gid()).build();

            assertThat(output(policy, "id -un >~/user && id -gn >~/group && echo $(id -u):$(id -g)"))
                    .isEqualTo(user.toString());
        }
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses another user")
    public void notEvenUidZeroHasCapabilitiesOrCanGainAny() throws Exception {
        for (SandboxPolicy base : WITH_AND_WITHOUT_INIT) {
            for (int uid : List.of(1000, 0)) {
                SandboxPolicy policy = base.toBuilder().user(uid, uid).build();

                assertThat(output(policy, "grep ^Cap /proc/self/status").lines())
                        .hasSize(5)
                        .allMatch(line -> line.endsWith("\t0000000000000000"));
                assertThat(output(policy, "grep NoNewPrivs /proc/self/status")).endsWith("1");
            }
        }
    }

    @Test
    public void theCommandHasNoCapabilitiesAndCanGainNone() throws Exception {
        assertThat(output(DEFAULTS, "grep -E '^Cap(Inh|Prm|Eff|Amb)' /proc/self/status")
                        .lines())
                .hasSize(4)
                .allMatch(line -> line.endsWith("\t0000000000000000"));
        assertThat(output(DEFAULTS, "grep NoNewPrivs /proc/self/status")).endsWith("1");
    }

    @Test
    public void aNewUserNamespaceIsNoWayToCapabilities() throws Exception {
        assumeProgram("unshare");
        String script = "unshare --user --keep-caps grep CapEff /proc/self/status";

        assertThat(onHost(script)).contains("ffff");
        assertThat(run(DEFAULTS, script).stdoutText()).isEmpty();
    }

    @Test
    @NeedsNamespaces("Landlock isolation has no mounts")
    public void theCommandCannotChangeItsMounts() throws Exception {
        assumeProgram("mount");
        SandboxPolicy policy =
                SandboxPolicy.builder().user(0, 0).readOnly(scratch, "/d").build();
        String attempts = "mount -o remount,bind,rw /d; touch /d/new; mount -t tmpfs none /d; umount -l /d";
        String script = "before=$(cat /proc/mounts); " + attempts + "; test \"$before\" = \"$(cat /proc/mounts)\"";

        output(policy, script);

        assertThat(scratch).isEmptyDirectory();
    }

    @Test
    @NeedsNamespaces("only an id-mapped mount gives root's files to its command, and another user is refused")
    public void whatTheCommandWritesBelongsToTheCaller() throws Exception {
        for (int uid : List.of(1000, 0, 1234)) {
            output(withScratch().user(uid, uid).build(), "mkdir /d/$(id -u) && touch /d/$(id -u)/file");
        }

        assertThat(onHost("stat -c %u:%g */ */file").lines()).hasSize(6).containsOnly(onHost("echo $(id -u):$(id -g)"));
    }

    @Test
    public void newFilesAreTheCallersOrWithoutAMappedMountTheHostUsers() throws Exception {
        output(sharingScratch().build(), "mkdir folder && touch folder/file");

        assertThat(onHost("stat -c %u folder folder/file").lines())
                .containsOnly(Integer.toString(Run.isLandlock() ? HOST_UID : Run.uid()));
    }

    @Test
    @NeedsNamespaces("only an id-mapped mount gives root's files to its command, and another user is refused")
    public void theCallersPrivateFilesAreTheCommandsOwnInABind() throws Exception {
        Path file = write("private/file", "old\n", "rw-------");
        onHost("chmod 700 private .");
        SandboxPolicy policy = withScratch().readOnly(file.getParent(), "/r").build();

        assertThat(output(policy, "echo new >>/d/private/file; cat /r/file; stat -c %u:%g /r/file"))
                .isEqualTo("old\nnew\n1000:1000");
    }

    @Test
    public void onTheHostTheCommandIsTheCallerOrForRootAnUnprivilegedUser() throws Exception {
        String expected = Run.isRoot() ? "65530" : Integer.toString(Run.uid());
        for (SandboxPolicy policy : andWithNamespaces(
                WITH_AND_WITHOUT_INIT, SandboxPolicy.builder().user(0, 0).build())) {
            assertThat(command(policy).status("Uid").split("\t")).containsOnly(expected);
        }
    }

    @Test
    public void onlyRootCanChooseTheHostUser() throws Exception {
        SandboxPolicy policy = sharingScratch().hostUser(54_321, 54_322).build();

        if (Run.isRoot()) {
            if (Run.isLandlock()) {
                onHost("chown 54321 .");
            }
            HostProcess command = command(policy);
            assertThat(command.status("Uid").split("\t")).containsOnly("54321");
            assertThat(command.status("Gid").split("\t")).containsOnly("54322");
            output(policy, "touch file");
            assertThat(onHost("stat -c %u:%g file")).isEqualTo(Run.isLandlock() ? "54321:54322" : "0:0");
        } else {
            assertThat(refusal(policy, sh("true"))).hasMessageContaining("root");
        }
    }

    @Test
    public void rootsGroupsStayOutside() throws Exception {
        assumeRoot();
        Caller caller = caller(assumeProgram("setpriv").toString(), "--groups=0,42");
        assertThat(caller.jvm().status("Groups")).isEqualTo("0 42");

        HostProcess command = caller.start("", "sleep 99").children().get(0);

        assertThat(command.status("Groups")).isEmpty();
        assertThat(command.status("Gid").split("\t")).containsOnly("65530");
    }

    @Test
    public void forRootABindThatCannotBeMappedIsMountedPlainly() throws Exception {
        assumeRoot();
        // ramfs has no id-mapped mounts.
        String script = """
                mkdir ram; mount -t ramfs -o mode=755 none ram
                echo public >ram/public; echo secret >ram/secret; chmod 600 ram/secret
                mkdir ram/given; chown 65530 ram/given
                exec "$@"
                """;
        Caller caller = caller(unshared(script), List.of());
        Path ram = scratch.resolve("ram");
        String bind = "%s=%s=%2$s directory=%2$s";

        assertThat(caller.run(bind.formatted("ro", ram), "cat public secret 2>/dev/null"))
                .isEqualTo("exit 1: public");
        assertThat(caller.run(bind.formatted("rw", ram), "true"))
                .startsWith("SandboxException")
                .contains(scratch + "/ram", "65530", "chown");
        assertThat(caller.run(bind.formatted("rw", ram.resolve("given")), "touch file && ls"))
                .isEqualTo("exit 0: file");
    }

    @Test
    public void forRootTheRemediesForAnotherUsersFolderWork() throws Exception {
        assumeRoot();
        SandboxPolicy policy = sharingScratch().build();
        onHost("chown 54321:54321 .");
        assertThat(refusal(policy, sh("true"))).hasMessageContainingAll("chown", "host-user");

        output(policy.toBuilder().hostUser(54_321, 54_321).build(), "touch named");
        onHost("chown 65530 .");
        output(policy, "touch given");

        assertThat(onHost("stat -c %u named given")).isEqualTo("54321\n65530");
    }

    @Test
    public void rootOfANamespaceWithNoOtherUidIsAnOrdinaryUser() throws Exception {
        assumeOrdinaryUser();
        Caller caller = caller(assumeProgram("unshare").toString(), "--map-root-user");

        assertThat(caller.run("rw=" + scratch + "=" + scratch, "id -u; touch " + scratch + "/file"))
                .isEqualTo(Run.isLandlock() ? "exit 0: 0" : "exit 0: 1000");
        assertThat(Files.getAttribute(scratch.resolve("file"), "unix:uid")).isEqualTo(Run.uid());
    }

    private HostProcess command(SandboxPolicy policy) throws IOException {
        return HostProcess.of(startUp(policy, "echo up; read line")).named("sh").get(0);
    }
}
