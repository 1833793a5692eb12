package cage.itest.contract.files;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SandboxPolicy;
import cage.api.User;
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
        assertThat(output(
                        DEFAULTS,
                        "id -u; id -g; id -un; id -gn; touch ~/probe && pwd; getent passwd 1000 | cut -d: -f6"))
                .isEqualTo("1000\n1000\nsandbox\nsandbox\n/home/sandbox\n/home/sandbox");
    }

    @Test
    public void anotherIdentityHasNamesAndAHomeToo() throws Exception {
        for (User user : List.of(User.of(1234, 4321), User.of(0, 0))) {
            SandboxPolicy policy =
                    SandboxPolicy.builder().user(user.uid(), user.gid()).build();

            assertThat(output(policy, "id -un >~/user && id -gn >~/group && echo $(id -u):$(id -g)"))
                    .isEqualTo(user.toString());
        }
    }

    @Test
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
    public void aNewUserNamespaceIsNoWayToCapabilities() throws Exception {
        assumeProgram("unshare");
        String script = "unshare --user --keep-caps grep CapEff /proc/self/status";

        assertThat(onHost(script)).contains("ffff");
        assertThat(run(DEFAULTS, script).stdoutText()).isEmpty();
    }

    @Test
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
    public void whatTheCommandWritesBelongsToTheCaller() throws Exception {
        for (int uid : List.of(1000, 0, 1234)) {
            output(withScratch().user(uid, uid).build(), "mkdir /d/$(id -u) && touch /d/$(id -u)/file");
        }

        assertThat(onHost("stat -c %u:%g */ */file").lines()).hasSize(6).containsOnly(onHost("echo $(id -u):$(id -g)"));
    }

    @Test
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
        for (SandboxPolicy policy : List.of(
                DEFAULTS, NO_PID_NAMESPACE, SandboxPolicy.builder().user(0, 0).build())) {
            assertThat(command(policy).status("Uid").split("\t")).containsOnly(expected);
        }
    }

    @Test
    public void onlyRootCanChooseTheHostUser() throws Exception {
        SandboxPolicy policy = withScratch().hostUser(54_321, 54_322).build();

        if (Run.isRoot()) {
            HostProcess command = command(policy);
            assertThat(command.status("Uid").split("\t")).containsOnly("54321");
            assertThat(command.status("Gid").split("\t")).containsOnly("54322");
            output(policy, "touch /d/file");
            assertThat(onHost("stat -c %u:%g file")).isEqualTo("0:0");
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

        assertThat(caller.run("ro=" + scratch + "/ram=/d", "cat /d/public /d/secret 2>/dev/null"))
                .isEqualTo("exit 1: public");
        assertThat(caller.run("rw=" + scratch + "/ram=/d", "true"))
                .startsWith("SandboxException")
                .contains(scratch + "/ram", "65530", "chown");
        assertThat(caller.run("rw=" + scratch + "/ram/given=/d", "touch /d/file && ls /d"))
                .isEqualTo("exit 0: file");
    }

    @Test
    public void forRootTheRemediesForAnotherUsersFolderWork() throws Exception {
        assumeRoot();
        onHost("chown 54321:54321 .");
        assertThat(refusal(withScratch().build(), sh("true"))).hasMessageContainingAll("chown", "host-user");

        output(withScratch().hostUser(54_321, 54_321).build(), "touch /d/named");
        onHost("chown 65530 .");
        output(withScratch().build(), "touch /d/given");

        assertThat(onHost("stat -c %u named given")).isEqualTo("54321\n65530");
    }

    @Test
    public void rootOfANamespaceWithNoOtherUidIsAnOrdinaryUser() throws Exception {
        assumeOrdinaryUser();
        Caller caller = caller(assumeProgram("unshare").toString(), "--map-root-user");

        assertThat(caller.run("rw=" + scratch + "=/d", "id -u; touch /d/file")).isEqualTo("exit 0: 1000");
        assertThat(Files.getAttribute(scratch.resolve("file"), "unix:uid")).isEqualTo(Run.uid());
    }

    private HostProcess command(SandboxPolicy policy) throws IOException {
        return HostProcess.of(startUp(policy, "echo up; read line")).named("sh").get(0);
    }
}
