package cage.itest.contract.copyonwrite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.ChangeConflictException;
import cage.api.Changes;
import cage.api.Command;
import cage.api.Redirect;
import cage.api.SandboxProcess;
import cage.itest.harness.NeedsNamespaces;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.Test;

/** A workspace beside a host that goes on working too, and after a part of it was applied or discarded. */
@NeedsNamespaces("Landlock isolation refuses copy-on-write")
public class WorkspaceConflictsContract extends WorkspaceBase {
    @Test
    public void whatTheHostDidBetweenTwoSandboxesIsAConflict() throws Exception {
        step("echo A >a; sed -i s/c/C/ d/c");
        onHost("echo host >a; rm d/c; echo H >d/h");
        step("echo B >b; echo N >d/n");

        Changes changes = workspace();
        assertThat(names(changes.conflicts())).containsExactly("modified /w/a", "added /w/d/c");
        assertThatThrownBy(changes::apply).isInstanceOf(ChangeConflictException.class);
        assertThat(step("cat a d/h")).isEqualTo("A\nH\n");

        changes.discard(changes.conflicts()::contains);
        assertThat(step("cat a; ls d")).isEqualTo("host\nh\nn\n");
        changes.apply();
        assertThat(onHost("cat a b; ls d")).isEqualTo("host\nB\nh\nn\n");
    }

    @Test
    public void whatTheHostRemovedUnderADetachedSandboxDoesNotComeBack() throws Exception {
        SandboxProcess sandbox = launcher.open(policy().stopWithCaller(false).build());
        String name = sandbox.name();
        sandbox.detach();
        try (SandboxProcess step = launcher.directory().exec(name, Command.of("sed", "-i", "s/c/C/", "d/c"))) {
            assertThat(step.waitFor()).isZero();
            step.close();
            onHost("rm d/c; echo H >d/h");
            assertThat(names(workspace().conflicts())).containsExactly("added /w/d/c");
        } finally {
            launcher.directory().kill(name);
        }
        assertThatThrownBy(workspace()::apply).hasMessageEndingWith("also changed /w/d/c");
    }

    @Test
    public void norWhereNoJvmWasThereToSeeIt() throws Exception {
        Command late = Command.builder("sh", "-ec", "until test -e /go/go; do sleep 0.01; done; sed -i s/c/C/ d/c")
                .stdout(Redirect.discard())
                .stderr(Redirect.discard())
                .build();
        Path go = Files.createDirectory(scratch.resolve("go"));
        launcher.start(
                        policy().stopWithCaller(false)
                                .readOnly(go, "/go")
                                .timeout(Duration.ofMinutes(1))
                                .build(),
                        late)
                .detach();
        Files.createFile(go.resolve("go"));
        eventually(() -> assertThat(store.list().get(0).holder()).isEmpty());
        onHost("rm d/c; echo H >d/h");

        assertThat(names(workspace().conflicts())).containsExactly("added /w/d/c");
    }

    @Test
    public void workGoesOnAfterAPartWasApplied() throws Exception {
        step(EDIT + "; echo M >new/m; echo C >d/c");
        Changes changes = workspace();
        changes.apply(change -> !change.path().matches("/w/(d/c|new/m)"));
        assertEdited();
        assertThat(names(changes.list())).containsExactly("modified /w/d/c", "added /w/new/m");

        step("echo again >>a; echo B >b; echo again >>new/n; echo O >new/o");
        assertThat(changes.conflicts()).isEmpty();
        onHost("echo host >new/n");
        assertThat(names(changes.conflicts())).containsExactly("modified /w/new/n");

        changes.discard(changes.conflicts()::contains);
        changes.apply();
        assertThat(onHost("cat a b d/c new/*")).isEqualTo("A\nagain\nB\nC\nM\nhost\nO\n");
    }

    @Test
    public void oneFileOfARemovedFolderCanBeBroughtBack() throws Exception {
        onHost("mkdir -p d/e f; echo 1 >d/e/1; echo 2 >d/e/2; echo 3 >f/3; echo 4 >f/4");
        step("rm -r d f; mkdir f; echo 5 >f/5");

        workspace().discard(change -> change.path().matches("/w/(d/e/1|f/3)"));

        assertThat(step("find d f | sort")).isEqualTo("d\nd/e\nd/e/1\nf\nf/3\nf/5\n");
        assertThat(names(workspace().list()))
                .containsExactly("removed /w/d/c", "removed /w/d/e/2", "removed /w/f/4", "added /w/f/5");
    }

    @Test
    public void aFolderThatEachSideMadeStaysAConflict() throws Exception {
        onHost("mkdir old; echo host >old/f");
        step("mkdir n; echo own >n/f; echo junk >junk");
        workspace().checkpoint("made");
        onHost("mv old n; touch n/z");

        step("cat n/f; echo new >n/new");
        workspace().discard(change -> change.path().equals("/w/junk"));
        assertThat(names(workspace().conflicts())).containsExactly("modified /w/n/f");
        workspace().discard(change -> true);
        workspace().rollback("made");
        assertThat(names(workspace().conflicts())).containsExactly("modified /w/n/f");
    }

    @Test
    public void aFileThatTheHostAddedAndRemovedAgainDoesNotComeBack() throws Exception {
        step("echo C >d/c; mkdir own; touch dropped; rm b");
        workspace().discard(change -> change.path().equals("/w/dropped"));
        workspace().apply(change -> change.path().equals("/w/b"));
        String files = "b d/new dropped own/f";
        onHost("mkdir own; echo pulled | tee " + files);
        step("sed -i s/p/P/ " + files);
        onHost("rm " + files);

        assertThat(names(workspace().conflicts()))
                .containsExactly("added /w/b", "added /w/d/new", "added /w/dropped", "added /w/own/f");
    }

    @Test
    public void norOneOfAFolderThatWasMadeAgain() throws Exception {
        step("echo C >d/c");
        Changes changes = workspace();
        changes.checkpoint("edited");
        onHost("rm -r d");
        changes.discard(change -> true);
        step("mkdir d; touch d/other");
        changes.apply(change -> true);

        changes.rollback("edited");

        assertThat(names(changes.conflicts())).containsExactly("added /w/d/c");
    }

    @Test
    public void aFolderThatTheHostMovedToARemovedOnesPlaceLosesNothing() throws Exception {
        onHost("mkdir -p v2; echo unseen >v2/f");
        step("rm -r d");
        onHost("mv d old; mv v2 d; touch d/z");

        assertThat(workspace().conflicts())
                .containsExactlyElementsOf(workspace().list())
                .hasSize(3);
    }

    @Test
    public void whatTheHostStagedSurvivesARollbackToBeforeIt() throws Exception {
        needs("git");
        onHost("git init -q; git add d");
        step("git add a");
        Changes changes = workspace();
        changes.checkpoint("staged");
        onHost("git add b");
        changes.discard(changes.conflicts()::contains);
        step("git add a");
        changes.apply(change -> true);

        changes.rollback("staged");

        assertThat(names(changes.conflicts())).containsExactly("modified /w/.git/index");
    }

    @Test
    public void aFolderWhoseLastChangeWasAppliedIsTheHostsAgain() throws Exception {
        step("echo C >d/c; echo A >a");
        workspace().apply(change -> change.path().equals("/w/d/c"));
        onHost("mv d e");

        assertThat(step("ls")).isEqualTo("a\nb\ne\n");
        workspace().apply();
    }

    @Test
    public void aConflictThatWasDiscardedIsOverUnlessARollbackBringsItBack() throws Exception {
        step("echo stale >a");
        Changes changes = workspace();
        changes.checkpoint("stale");
        onHost("echo host >a");
        changes.discard(changes.conflicts()::contains);

        step("echo more >>a");
        assertThat(changes.conflicts()).isEmpty();

        changes.rollback("stale");
        assertThat(names(changes.conflicts())).containsExactly("modified /w/a");
    }

    @Test
    public void anApplyOfAPartIsNoEditOfTheHosts() throws Exception {
        step("mkdir n; touch n/1 n/2 n/3; echo C >d/c; chmod 700 . d");
        Changes changes = workspace();
        changes.apply(change -> change.path().matches("/w|/w/(n/1|d|d/c)"));
        changes.apply(change -> change.path().equals("/w/n/2"));
        assertThat(names(changes.list())).containsExactly("added /w/n/3");

        step("chmod 755 d");
        assertThat(names(changes.list())).containsExactly("modified /w/d", "added /w/n/3");
        changes.apply(change -> true);
        step("echo again >d/c");
        changes.apply(change -> true);
        step("rm -r d");
        changes.apply();
        assertThat(onHost("ls . n")).isEqualTo(".:\na\nb\nn\n\nn:\n1\n2\n3\n");
    }

    @Test
    public void aFolderThatHoldsOnlyAFifoCanBeDiscarded() throws Exception {
        step("rm a; mkdir a n; mkfifo a/f n/f");

        workspace().discard(change -> true);

        assertThat(workspace().list()).isEmpty();
        assertThat(step("cat a; ls")).isEqualTo("a\na\nb\nd\n");
    }

    @Test
    public void aHostThatReadsTheRepositoryAndSavesOtherFilesMakesNoConflict() throws Exception {
        needs("git");
        onHost("git init -q; git add .; git config user.name A; git config user.email a@example.com; git commit -qm a");
        step("echo N >d/n");
        onHost("touch -d @1000 b; git status; sed -i s/c/host/ d/c");

        SandboxProcess sandbox = launcher.open(policy().stopWithCaller(false).build());
        String name = sandbox.name();
        sandbox.detach();
        try (SandboxProcess step = launcher.directory()
                .exec(name, Command.of("sh", "-ec", "git add d/n; git commit -qm n; git reset -q"))) {
            assertThat(step.waitFor()).isZero();
        } finally {
            launcher.directory().kill(name);
        }
        onHost("touch -d @2000 b; git status");

        workspace().apply();
        assertThat(onHost("git log --format=%s")).isEqualTo("n\na\n");
    }
}
