package cage.itest.contract.files;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Changes;
import cage.api.Command;
import cage.api.Limit;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.model.HostProcess;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.Test;

/** Hidden and protected paths that do not exist yet. */
@NeedsNamespaces("Landlock isolation refuses hide and protect")
public class MissingPathsContract extends CoveredPathsBase {
    private static final String WAIT = "echo up; read go; ";
    private static final String PLANT =
            "rm -rf token new; mv token t; mv new n; echo x >token; mkdir -p new/deep/hooks;"
                    + " echo x >new/deep/hooks/h; echo done";

    private static SandboxPolicy.Builder covering(SandboxPolicy.Builder policy) {
        return policy.hide("token").protect("new/deep/hooks");
    }

    @Test
    public void theCommandCannotCreateThemAndNothingIsLeft() throws Exception {
        String before = snapshot();
        for (SandboxPolicy.Builder policy : List.of(writable(), copyOnWrite())) {
            assertThat(attempt(covering(policy), PLANT)).isEqualTo("done");
            assertThat(snapshot()).isEqualTo(before);
        }
        attempt(writable(), PLANT);
        assertThat(project.resolve("token")).hasContent("x");
        assertThat(project.resolve("new/deep/hooks/h")).hasContent("x");
    }

    @Test
    public void onlyAWritableBindTouchesTheHostMeanwhile() throws Exception {
        String before = snapshot();
        for (SandboxPolicy.Builder policy : List.of(readOnly(), copyOnWrite())) {
            SandboxProcess sandbox = startUp(covering(policy).build(), WAIT);

            assertThat(snapshot()).isEqualTo(before);
            finish(sandbox);
        }
    }

    @Test
    public void aReadOnlyBindNeverShowsWhatTheHostPutsThere() throws Exception {
        String script = WAIT + "cat token conf/later/key conf/plain";
        SandboxProcess hiding =
                startUp(readOnly().hide("token").hide("conf/later/key").build(), script);
        SandboxProcess control = startUp(readOnly().build(), script);
        onHost("cd p; mkdir conf/later; echo secret | tee token >conf/later/key");

        assertThat(finish(hiding)).containsExactly("plain");
        assertThat(finish(control)).containsExactly("secret", "secret", "plain");
    }

    @Test
    public void whatIsWrittenBesideThemIsAnOrdinaryChange() throws Exception {
        SandboxProcess sandbox = startUp(covering(copyOnWrite()).build(), WAIT + "echo 1 >new/file");
        onHost("echo 2 >p/unrelated");
        finish(sandbox);

        Changes changes = closing(sandbox.changes().orElseThrow());
        assertThat(changes.list()).map(Object::toString).containsExactly("added /w/new", "added /w/new/file");
        changes.apply();
        assertThat(project.resolve("new").toFile().list()).containsExactly("file");
    }

    @Test
    public void andInABindKeepsItsFolder() throws Exception {
        attempt(covering(writable()).hide("spool/key"), "echo 1 | tee spool/file >new/file; chmod 1777 spool");

        assertThat(project.resolve("new").toFile().list()).containsExactly("file");
        assertThat(onHost("cd p; find new spool -perm /7000 -printf '%p %m'")).isEqualTo("spool 1777");
        assertThat(Files.getOwner(project.resolve("new"))).isEqualTo(Files.getOwner(project));
    }

    @Test
    public void aFileInTheWayStaysOne() throws Exception {
        String script = "rm conf/plain; mkdir -p conf/plain/hooks && echo made";

        assertThat(attempt(writable().hide("conf/plain/hooks"), script)).isEmpty();
        assertThat(attempt(writable(), script)).isEqualTo("made");
    }

    @Test
    public void aWorktreeCannotBeLedToOtherHooks() throws Exception {
        onHost("cd p; rm -r .git; echo 'gitdir: /main' >.git");
        String script = "echo 'gitdir: own' >.git; rm .git; cat .git";
        for (SandboxPolicy.Builder policy : List.of(writable(), copyOnWrite())) {
            assertThat(attempt(policy.protect(".git/hooks"), script)).isEqualTo("gitdir: /main");
        }
    }

    @Test
    public void aPoolShowsWhatTheHostHasPutBesideOneSince() throws Exception {
        onHost("echo old >p/a");
        try (SandboxPool pool = launcher.prepare(readOnly().hide("token").build(), 1)) {
            Command read = sh("cat a b").build();
            assertThat(pool.run(read).stdoutText()).isEqualTo("old\n");
            assertThat(pool.misses()).isZero();

            eventually(() -> assertThat(pool.waiting()).isOne());
            onHost("cd p; echo new >n; mv n a");
            assertThat(pool.run(read).stdoutText()).isEqualTo("new\n");

            eventually(() -> assertThat(pool.waiting()).isOne());
            onHost("echo more >p/b");
            assertThat(pool.run(read).stdoutText()).isEqualTo("new\nmore\n");
        }
    }

    @Test
    public void nothingIsLeftAfterAKillAFailedLaunchOrAPool() throws Exception {
        SandboxPolicy policy = covering(writable()).build();
        String before = snapshot();

        SandboxProcess sandbox = startUp(policy, WAIT);
        assertThat(project.resolve("token")).isEmptyDirectory();
        HostProcess.of(sandbox).signal("KILL");
        sandbox.await();
        assertThat(project.resolve("token")).doesNotExist();

        assertThat(refusal(policy, Command.builder("/no/such/program"))).hasMessageContaining("not found");
        assertThat(refusal(policy.toBuilder().tmpfs("/w/absent").build(), sh(":")))
                .hasMessageContaining("mount point");
        if (!Run.isRoot()) {
            onHost("chmod a-w p/conf");
            assertThat(refusal(policy.toBuilder().hide("conf/absent").hide("a").build(), sh(":")))
                    .hasMessageContaining("hide /w/conf/absent: make a placeholder");
            onHost("chmod u+w p/conf");
        }
        try (SandboxPool pool = launcher.prepare(policy, 2)) {
            assertThat(pool.run(sh(PLANT).build()).outcome().succeeded()).isTrue();
            assertThat(pool.misses()).isZero();
        }
        assertThat(snapshot()).isEqualTo(before);
    }

    @Test
    public void norInAFolderThatTheCommandHasLocked() throws Exception {
        String before = snapshot();
        attempt(covering(writable()), "chmod 0 new/deep; chmod a-w new; chmod 555 .");

        assertThat(onHost("stat -c %a p; chmod u+w p")).isEqualTo("555");
        assertThat(snapshot()).isEqualTo(before);
    }

    @Test
    public void norAfterTheCallersWholeGroupIsKilled() throws Exception {
        Process caller = spawn(new ProcessBuilder(
                "setsid",
                Run.cageCommand().toString(),
                "run",
                "--rw",
                project + ":/w",
                "--hide",
                "/w/token",
                "--",
                "sh",
                "-c",
                "echo up; sleep 600"));
        assertThat(caller.inputReader().readLine()).isEqualTo("up");
        assertThat(project.resolve("token")).isEmptyDirectory();
        onHost("kill -KILL -" + caller.pid());

        eventually(() -> assertThat(project.resolve("token")).doesNotExist());
    }

    @Test
    public void theLastOfSeveralSandboxesRemovesThePlaceholders() throws Exception {
        String before = snapshot();
        SandboxProcess first = startUp(covering(writable()).build(), WAIT);
        SandboxProcess second = startUp(covering(writable()).build(), WAIT + PLANT);
        SandboxProcess reader = startUp(covering(readOnly()).build(), WAIT + "echo done");

        finish(first);
        assertThat(finish(second)).containsExactly("done");
        assertThat(finish(reader)).containsExactly("done");
        assertThat(snapshot()).isEqualTo(before);
    }

    @Test
    public void alsoWhenTheyStartAndEndAtOnce() throws Exception {
        SandboxPolicy policy = covering(writable()).build();
        String before = snapshot();
        List<Future<?>> threads = new ArrayList<>();
        for (int thread = 0; thread < 3; thread++) {
            threads.add(aside(() -> {
                for (int i = 0; i < 15; i++) {
                    assertThat(output(policy, "echo x >token; :")).isEmpty();
                }
                return null;
            }));
        }
        for (Future<?> thread : threads) {
            thread.get();
        }
        assertThat(snapshot()).isEqualTo(before);
    }

    @Test
    public void aPlaceholderThatACrashLeftGoesWithTheNextSandboxAndARealFolderStays() throws Exception {
        onHost("cd p; mkdir -m 1755 sticky; mkdir -m 1777 shared; mkdir empty; chmod 1700 conf");
        String before = snapshot();
        onHost("mkdir -m 5755 p/token");
        attempt(
                writable()
                        .hide("token")
                        .hide("sticky")
                        .hide("shared")
                        .hide("empty")
                        .hide("conf/keys"),
                ":");

        assertThat(snapshot()).isEqualTo(before);
    }

    @Test
    public void whatTheHostPutsIntoAPlaceholderIsHiddenAndKept() throws Exception {
        SandboxProcess sandbox = startUp(covering(writable()).build(), WAIT + "cat token/key; echo done");
        onHost("echo secret >p/token/key");

        assertThat(finish(sandbox)).containsExactly("done");
        assertThat(project.resolve("token/key")).hasContent("secret");
    }

    @Test
    public void aHostThatRemovesAPlaceholderEndsTheSandbox() throws Exception {
        SandboxProcess sandbox = startUp(covering(writable()).build(), WAIT);
        onHost("cd p; rmdir token; echo secret >token");

        assertThat(sandbox.await().limit()).contains(Limit.REPLACED_PATH);
        assertThat(project.resolve("token")).hasContent("secret");
    }

    @Test
    public void gitWorksOnBothSides() throws Exception {
        assumeProgram("git");
        String commit = "git status -s; echo x >>f; git add -A; git -c user.name=a -c user.email=a@b commit -qm m 2>&1;"
                + " git ls-files";
        onHost("rm -r p; git init -q --template= p");
        SandboxPolicy.Builder policy =
                writable().hide(".env").protect(".git/hooks").protect(".gitmodules");
        SandboxProcess sandbox = startUp(policy.build(), WAIT + commit);

        assertThat(onHost("cd p; " + commit)).isEqualTo("f");
        assertThat(finish(sandbox)).containsExactly("f");
        assertThat(refusal(policy.protect(".git/commondir").build(), sh(":"))).hasMessageContaining("git would fail");
    }

    private static List<String> finish(SandboxProcess sandbox) throws Exception {
        sandbox.getOutputStream().close();
        List<String> lines = sandbox.inputReader().lines().toList();
        assertThat(sandbox.await().limit()).isEmpty();
        return lines;
    }
}
