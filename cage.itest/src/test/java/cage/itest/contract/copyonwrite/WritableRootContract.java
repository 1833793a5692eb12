package cage.itest.contract.copyonwrite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.ChangeStore;
import cage.api.Changes;
import cage.api.Command;
import cage.api.ImageStore;
import cage.api.Limit;
import cage.api.Network;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.TestImages;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.inject.Inject;
import org.junit.Before;
import org.junit.Test;

/** A layer over the root, which is thrown away or kept in a workspace. */
@NeedsNamespaces("Landlock isolation refuses a writable root")
public class WritableRootContract extends WorkspaceBase {
    private static final String INSTALL = "echo new >/bin/new; rm /opt/old; mv /opt/d /opt/moved; mkdir /srv";
    private static final String LOOK = "cd /; ls -d bin/new opt/* opt/*/* srv 2>/dev/null | xargs";
    private static final String BEFORE = "opt/d opt/d/f opt/old\n";
    private static final String AFTER = "bin/new opt/moved opt/moved/f srv\n";

    @Inject
    private ImageStore imageStore;

    private TestImages images;
    private String image;

    @Before
    public void makeAnImage() throws Exception {
        images = new TestImages(scratch.resolve("layout"));
        image = images.busybox("one", "mkdir -p opt/d; echo f >opt/d/f; echo old >opt/old");
        closing(() -> imageStore.prune(all -> true));
    }

    @Test
    public void itEndsWithItsSandboxOnAnyGivenRoot() throws Exception {
        Path folder = images.unpack("one");
        onHost("tar -C " + folder + " -cf ../root.tar .");
        for (SandboxPolicy.Builder root : List.of(
                SandboxPolicy.builder().image(image),
                SandboxPolicy.builder().rootfs(folder),
                SandboxPolicy.builder().rootfs(scratch.resolve("root.tar")))) {
            assertThat(run(root, INSTALL).stderrText()).contains("Read-only file system");

            RunResult installed = run(root.writableRoot(true), INSTALL + "; " + LOOK);

            assertThat(installed.stdoutText()).isEqualTo(AFTER);
            assertThat(installed.changes()).isEmpty();
            assertThat(layers).isEmptyDirectory();
            assertThat(run(root, LOOK).stdoutText()).isEqualTo(BEFORE);
        }
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("bin", "etc", "opt", "tmp");
    }

    @Test
    public void itEndsWithAPoolAndWithAKilledSandbox() throws Exception {
        try (SandboxPool pool = launcher.prepare(writable().build(), 1);
                SandboxProcess killed = launcher.open(writable().build())) {
            assertThat(pool.run(Command.of("sh", "-c", INSTALL)).outcome().succeeded())
                    .isTrue();
            assertThat(pool.run(Command.of("sh", "-c", LOOK)).stdoutText()).isEqualTo(BEFORE);
            killed.kill();
        }

        assertThat(layers).isEmptyDirectory();
    }

    @Test
    public void theDefaultRootTakesChangesAndTheHostNone() throws Exception {
        String name = uniqueName();
        SandboxPolicy.Builder policy =
                SandboxPolicy.builder().writableRoot(true).keepChanges(NAME).user(7, 7);
        String everywhere = Stream.of("", "/etc", "/var/lib", "/usr", "/usr/bin", "/usr/share/doc/dash")
                .map(folder -> " " + folder + "/" + name)
                .reduce("", String::concat);

        assertThat(succeed(policy, "touch" + everywhere + "; rm /usr/bin/yes; sed -i s/sandbox/me/ /etc/passwd"))
                .isEmpty();

        assertThat(succeed(policy, "ls" + everywhere + " | wc -l; id -un; ! test -e /usr/bin/yes"))
                .isEqualTo("6\nme\n");
        assertThat(Path.of("/usr/bin/yes")).exists();
        assertThat(Stream.of(everywhere.strip().split(" ")).map(Path::of)).noneMatch(Files::exists);
        assertThat(succeed(SandboxPolicy.builder(), "ls" + everywhere + " 2>/dev/null | wc -l"))
                .isEqualTo("0\n");
    }

    @Test
    public void whatIsReadOnlyHiddenOrProtectedStaysSo() throws Exception {
        SandboxPolicy.Builder policy = writable()
                .readOnly(host, "/in/ro")
                .copyOnWrite(host, "/in/w")
                .hide("/in/w/a")
                .hide("/opt/d/f")
                .protect("/bin")
                .protect("/opt/absent");

        RunResult result = run(policy, """
                for path in /in/ro/new /in/w/a /opt/d/f /bin/new /opt/absent/new /opt/free; do
                    if (echo x >$path) 2>/dev/null; then echo $path; fi
                done
                mv /opt/d /opt/e 2>/dev/null || true; mv /in /out
                cat /out/w/a /opt/?/f""");

        assertThat(result.stdoutText()).isEqualTo("/opt/free\n");
        assertThat(result.stderrText()).isEmpty();
        result.changes().orElseThrow().close();
        assertUntouched();
    }

    @Test
    public void aProtectedFolderTakesMountPoints() throws Exception {
        SandboxPolicy.Builder policy =
                writable().protect("/etc").protect("/opt").readOnly(host, "/opt/new/ro");

        assertThat(succeed(
                        policy,
                        "cat /etc/hostname /opt/new/ro/a; touch /etc/f /opt/f /opt/d/f /f || ls /f /*/f || true"))
                .isEqualTo("sandbox\na\n/f\n");
    }

    @Test
    public void aProtectedPathStaysInAFolderThatAnEarlierStepMade() throws Exception {
        succeed(writable().keepChanges(NAME), "rm -r /opt; mkdir -p /opt/d; echo good >/opt/d/f");
        SandboxProcess sandbox = closing(
                launcher.open(writable().keepChanges(NAME).protect("/opt/d/f").build()));
        workspace().checkpoint("before");

        step(sandbox, "mv /opt/d /opt/e || mv /opt /o || true; mkdir -p /opt/d; touch /opt/d/new; ln /opt/d/new /new");

        assertThat(step(sandbox, "(echo bad >/opt/d/f) || true; cat /opt/d/f")).isEqualTo("good\n");
        workspace().rollback("before");
        assertThat(step(sandbox, "ls /opt/d")).isEqualTo("f\n");
    }

    @Test
    public void aLaunchMakesAgainWhatAnEarlierStepRemoved() throws Exception {
        String working = images.derive("one", "two", "", "--config.workingdir=/opt/d");
        SandboxPolicy.Builder policy = writable().image(working).keepChanges(NAME);
        succeed(policy, "cd /; rm -rf /opt /root; touch /in");

        assertThat(succeed(policy, "touch f ~/f; pwd")).isEqualTo("/opt/d\n");
        assertThatThrownBy(() -> run(policy.readOnly(host, "/in"), "true"))
                .hasMessageContaining("if a step in the workspace " + NAME + " left something there");
    }

    @Test
    public void theDefaultRootsResolverAndTrustAreTheSandboxsWhateverAStepLeft() throws Exception {
        SandboxPolicy.Builder policy =
                SandboxPolicy.builder().writableRoot(true).keepChanges(NAME);
        succeed(policy, "ln -sf /dev/null /etc/resolv.conf; ! touch /etc/hosts");
        policy.network(Network.filtered().secret("TOKEN@api.test", "a-token-of-the-test"));

        assertThat(succeed(policy, """
                test -c /dev/null; grep -c nameserver /etc/resolv.conf
                grep -cxF -e "$(sed -n 2p $NODE_EXTRA_CA_CERTS)" /etc/ssl/certs/ca-certificates.crt""")).isEqualTo("1\n1\n");
    }

    @Test
    public void itCountsTowardsTheLimitOnLayers() throws Exception {
        RunResult result = run(writable().cowSize(1 << 20), "head -c 4000000 /dev/urandom >/big; sleep 60");

        assertThat(result.outcome().limit()).contains(Limit.COW_SIZE);
    }

    @Test
    public void aWorkspaceKeepsItAndAppliesOnlyItsFolders() throws Exception {
        SandboxPolicy.Builder policy = writable().copyOnWrite(host, "/w").keepChanges(NAME);
        succeed(policy, INSTALL + "; cd /w; " + EDIT);
        Changes changes = workspace();

        assertThat(names(changes.list())).allMatch(change -> change.contains(" /w/"));
        changes.apply(change -> change.path().equals("/w/a"));
        assertThat(succeed(policy, LOOK)).isEqualTo(AFTER);
        changes.apply();

        assertEdited();
        assertThat(run(writable(), LOOK).stdoutText()).isEqualTo(BEFORE);
        assertThat(store.list()).isEmpty();
    }

    @Test
    public void aRollbackUndoesAnInstallation() throws Exception {
        SandboxPolicy.Builder policy = writable().copyOnWrite(host, "/w").keepChanges(NAME);
        SandboxProcess sandbox = closing(launcher.open(policy.build()));
        Changes changes = workspace();
        changes.checkpoint("before");
        step(sandbox, INSTALL + "; echo A >/w/a");
        changes.checkpoint("after");

        assertThat(names(changes.since("before"))).containsExactly("modified /w/a");
        changes.rollback("before");
        assertThat(step(sandbox, LOOK + "; cat /w/a")).isEqualTo(BEFORE + "a\n");
        sandbox.close();

        assertThat(succeed(policy, LOOK)).isEqualTo(BEFORE);
        workspace().rollback("after");
        assertThat(succeed(policy, LOOK + "; cat /w/a")).isEqualTo(AFTER + "A\n");
    }

    @Test
    public void aWorkspaceGoesOnOnlyWithItsOwnRoot() throws Exception {
        SandboxPolicy.Builder policy = writable().keepChanges(NAME);
        succeed(policy, INSTALL);
        String digest = imageStore.pull(image).digest();
        String other = images.derive("one", "other", "touch opt/other");

        assertThatThrownBy(() -> run(writable().image(other).keepChanges(NAME), "true"))
                .hasMessageContaining("were made with the image " + digest);
        assertThat(imageStore.prune(all -> true)).hasSize(2);
        assertThatThrownBy(() -> workspace().checkpoint("lacking")).hasMessageContaining("launch a sandbox");

        assertThat(succeed(policy, LOOK)).isEqualTo(AFTER);
        workspace().checkpoint("whole");
        assertThat(workspace().list()).isEmpty();
    }

    @Test
    public void aFailedLaunchLeavesNoWorkspace() {
        assertThatThrownBy(() -> launcher.run(writable().keepChanges(NAME).build(), Command.of("absent")))
                .hasMessageContaining("command not found");

        assertThat(layers).isEmptyDirectory();
    }

    @Test
    public void changesThatAreKeptAfterwardsLeaveItBehind() throws Exception {
        RunResult result = run(writable().copyOnWrite(host, "/w"), "head -c 4000000 /dev/urandom >/big; echo A >/w/a");
        try (Changes changes = result.changes().orElseThrow()) {
            changes.keep();
        }

        assertThat(store.list()).map(ChangeStore.Entry::size).singleElement().matches(size -> size < 1 << 20);
        assertThat(onHost("find " + layers + " -name work -prune -o -name big -print"))
                .isEmpty();
    }

    private SandboxPolicy.Builder writable() {
        return SandboxPolicy.builder().image(image).writableRoot(true).stopWithCaller(true);
    }

    private RunResult run(SandboxPolicy.Builder policy, String script) throws Exception {
        return launcher.run(policy.build(), Command.of("sh", "-ec", script));
    }

    private String succeed(SandboxPolicy.Builder policy, String script) throws Exception {
        RunResult result = run(policy, script);
        assertThat(result.outcome().succeeded()).as(result.stderrText()).isTrue();
        return result.stdoutText();
    }
}
