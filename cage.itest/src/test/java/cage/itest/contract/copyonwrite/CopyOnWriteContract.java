package cage.itest.contract.copyonwrite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Change;
import cage.api.ChangeConflictException;
import cage.api.ChangeStore;
import cage.api.Changes;
import cage.api.Command;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import javax.inject.Inject;
import org.junit.Test;

/** Copy-on-write folders through the API. */
@NeedsNamespaces("Landlock isolation refuses copy-on-write")
public class CopyOnWriteContract extends CopyOnWriteBase {
    @Inject
    private ChangeStore store;

    @Test
    public void theCommandSeesItsWritesAndTheHostDoesNot() throws Exception {
        RunResult result = run(policy(), EDIT + "; cat a new/n; ls");
        Changes changes = closing(result.changes().orElseThrow());

        assertThat(result.stdoutText()).isEqualTo("A\nN\na\nd\nnew\n");
        assertThat(list(changes)).containsExactly("modified /w/a", "removed /w/b", "added /w/new", "added /w/new/n");
        try (InputStream in = changes.open("/w/new/n")) {
            assertThat(in.readAllBytes()).asString(UTF_8).isEqualTo("N\n");
        }
        changes.close();
        assertUntouched();
        assertThat(layers).isEmptyDirectory();
    }

    @Test
    public void applyingGivesTheCallerTheFiles() throws Exception {
        changesOf(EDIT).apply();

        assertEdited();
        assertThat(Files.getAttribute(host.resolve("new/n"), "unix:uid")).isEqualTo(Run.uid());
    }

    @Test
    public void foldersCanBeRenamedReplacedAndLocked() throws Exception {
        Changes changes = changesOf("mv d moved; mkdir d; echo x >d/x; chmod 0 d/x d");

        assertThat(list(changes))
                .containsExactly(
                        "modified /w/d", "removed /w/d/c", "added /w/d/x", "added /w/moved", "added /w/moved/c");
        changes.apply();
        assertThat(Files.getPosixFilePermissions(host.resolve("d"))).isEmpty();
        assertThat(host.resolve("moved/c")).hasContent("c");
        changes.close();
        assertThat(layers).isEmptyDirectory();
    }

    @Test
    public void eachFolderHasItsOwnLayerAndEachSandboxToo() throws Exception {
        SandboxPolicy.Builder two = policy().copyOnWrite(Files.createDirectory(scratch.resolve("a, b:c\\d")), "/v");
        Changes first = closing(run(two, "echo A >a; echo V >/v/v").changes().orElseThrow());
        RunResult second = run(two, "cat a; ls /v");

        assertThat(list(first)).containsExactly("added /v/v", "modified /w/a");
        assertThat(second.stdoutText()).isEqualTo("a\n");
        assertThat(closing(second.changes().orElseThrow()).list()).isEmpty();
    }

    @Test
    public void anEmptyStickyFolderIsAChange() throws Exception {
        assertThat(list(changesOf("mkdir -m 1755 s"))).containsExactly("added /w/s");
    }

    @Test
    public void aMountInsideIsNoChange() throws Exception {
        RunResult result = run(policy().tmpfs("/w/d"), "touch d/t; echo A >a");

        assertThat(list(closing(result.changes().orElseThrow()))).containsExactly("modified /w/a");
        // A mount point that cage made would be applied to the host.
        assertThatThrownBy(() -> run(policy().tmpfs("/w/absent"), "true")).hasMessageContaining("/w/absent");
    }

    @Test
    public void aFileThatTheHostChangedTooStopsTheWholeApply() throws Exception {
        SandboxProcess process = start(policy(), "read go; " + EDIT);
        Files.writeString(host.resolve("a"), "host\n");
        process.getOutputStream().write('\n');
        process.getOutputStream().close();
        assertThat(process.waitFor()).isZero();

        assertThatThrownBy(closing(process.changes().orElseThrow())::apply)
                .isInstanceOf(ChangeConflictException.class)
                .hasMessageEndingWith("also changed /w/a");
        assertThat(host.resolve("a")).hasContent("host");
        assertThat(host.toFile().list()).containsExactlyInAnyOrder("a", "b", "d");
    }

    @Test
    public void aFolderThatBecameALinkIsNotFollowed() throws Exception {
        Changes changes = changesOf("echo N >d/n");
        Path outside = Files.move(host.resolve("d"), scratch.resolve("outside"));
        Files.createSymbolicLink(host.resolve("d"), outside);

        assertThatThrownBy(changes::apply).hasMessageContaining("also changed /w/d");
        assertThat(outside.resolve("n")).doesNotExist();
    }

    @Test
    public void anInterruptedApplyCanBeRepeated() throws Exception {
        Changes changes = changesOf(EDIT);
        changes.list();

        Thread.currentThread().interrupt();
        assertThatThrownBy(changes::apply).isInstanceOf(InterruptedIOException.class);
        assertThat(Thread.interrupted()).isTrue();
        assertUntouched();

        changes.apply();
        assertEdited();
    }

    @Test
    public void aCancelledApplyIsKeptAndFinishedFromTheStore() throws Exception {
        Path last = manyFiles();
        SandboxProcess process = start(policy(), "mv old new");
        assertThat(process.waitFor()).isZero();
        FutureTask<?> applying = new FutureTask<>(() -> {
            try (Changes changes = process.changes().orElseThrow()) {
                changes.apply();
            }
            return null;
        });
        Thread thread = new Thread(applying);
        thread.start();
        while (Files.exists(last) && !applying.isDone()) {
            Thread.sleep(1);
        }
        applying.cancel(true);
        thread.join();
        assertThat(host.resolve("new").toFile().list()).hasSize(MANY);

        for (ChangeStore.Entry entry : store.list()) {
            assertThat(entry.name()).isEqualTo(process.name());
            try (Changes rest = store.open(entry.name())) {
                rest.apply();
            }
        }
        assertThat(host.resolve("old")).doesNotExist();
        assertThat(layers).isEmptyDirectory();
    }

    @Test
    public void whatTheHostRemovedWhileTheCommandRanDoesNotComeBack() throws Exception {
        Files.createLink(host.resolve("twin"), host.resolve("b"));
        SandboxProcess process = start(policy(), "sed -i s/c/C/ d/c; echo B >>b; mv a z; echo up; read go || true");
        assertThat(process.inputReader().readLine()).isEqualTo("up");
        onHost("rm d/c b; echo H >h");
        process.getOutputStream().close();
        assertThat(process.waitFor()).isZero();

        assertThatThrownBy(closing(process.changes().orElseThrow())::apply)
                .hasMessageEndingWith("also changed /w/b, /w/d/c");
        assertThat(store.list()).extracting(ChangeStore.Entry::name).containsExactly(process.name());
    }

    @Test
    public void anEditedFileKeepsItsAclAndItsGroup() throws Exception {
        needs("setfacl");
        String show = "getfacl -n a d/c";
        String before = onHost("chmod 600 a; setfacl -m u:" + Run.uid() + ":rw a; chmod g+s d; " + show);

        changesOf("echo A >>a; echo C >>d/c").apply();

        assertThat(onHost(show)).isEqualTo(before);
        assertThat(host.resolve("a")).hasContent("a\nA");
    }

    @Test
    public void gitStatusOnBothSidesIsNoConflict() throws Exception {
        needs("git");
        onHost("git init -q; git add .; touch -d @1000 a");
        Changes changes = changesOf("git status; echo B >b");
        onHost("git status");

        assertThat(list(changes)).containsExactly("modified /w/b");
        changes.apply();
    }

    @Test
    public void aCommitAndAVirtualEnvironmentAreNotRisky() throws Exception {
        needs("git");
        needs("python3");

        changesOf(
                        "git init -q; git add .; git config user.name A; git config user.email a@example.com; git commit -qm a;"
                                + " /usr/bin/python3 -m venv --without-pip v")
                .apply();

        assertThat(onHost("git log --format=%s; v/bin/python -c 'print(1)'")).isEqualTo("a\n1\n");
    }

    @Test
    public void aLayerThatNobodyAskedForGoesWhenItsOwnerIsCollected() throws Exception {
        run(policy(), EDIT);
        launcher.start(policy().build(), Command.of("sh", "-c", EDIT)).waitFor();

        eventually(() -> {
            System.gc();
            assertThat(layers).isEmptyDirectory();
        });
    }

    @Test
    public void aPooledSandboxCountsConflictsFromItsCommand() throws Exception {
        try (SandboxPool pool = launcher.prepare(policy().build(), 1)) {
            Files.writeString(host.resolve("a"), "edited while the sandbox waited\n");
            try (Changes changes =
                    pool.run(Command.of("sh", "-ec", EDIT)).changes().orElseThrow()) {
                changes.apply();
            }
        }

        assertEdited();
        eventually(() -> assertThat(layers).isEmptyDirectory());
    }

    @Test
    public void theSizeLimitEndsTheRun() throws Exception {
        SandboxPolicy.Builder small = policy().cowSize(4 << 20);
        closing(run(small, "head -c 2M /dev/zero >f; sleep 0.3").changes().orElseThrow());

        for (String script : List.of(
                "head -c 8M /dev/zero >f; sleep 50",
                "mkdir -p x/y; exec 3>x/y/f; chmod 0 x/y x; head -c 8M /dev/zero >&3; sleep 50",
                "for i in $(seq 8); do head -c 1M /dev/zero >f$i; done; sleep 50",
                "n=$(printf %0200d 0); mkdir t; exec 3>t/f; for i in $(seq 70); do mkdir u; mv t u/$n; mv u t; done;"
                        + " head -c 8M /dev/zero >&3; sleep 50",
                "seq 20000 | xargs touch; sleep 50")) {
            Outcome outcome = start(small, script).await();
            assertThat(outcome.limit()).as(script).contains(Limit.COW_SIZE);
        }
        assertUntouched();
    }

    @Test
    public void aRunThatEndsPastTheSizeLimitIsNoSuccess() throws Exception {
        Outcome outcome =
                start(policy().cowSize(1 << 20), "head -c 2M /dev/zero >f").await();

        assertThat(outcome.limit()).contains(Limit.COW_SIZE);
    }

    @Test
    public void changesExistAfterTheEndAndOutliveTheHandleOnlyIfTaken() throws Exception {
        SandboxProcess kept = start(policy(), "echo A >a; echo up; sleep 50");
        assertThat(kept.inputReader().readLine()).isEqualTo("up");
        assertThatThrownBy(kept::changes).isInstanceOf(IllegalThreadStateException.class);
        kept.destroyForcibly().await();
        Changes changes = closing(kept.changes().orElseThrow());
        kept.close();
        assertThat(list(changes)).containsExactly("modified /w/a");
        changes.close();

        SandboxProcess dropped = start(policy(), "sleep 50");
        assertThat(layers).isNotEmptyDirectory();
        dropped.close();
        assertThat(layers).isEmptyDirectory();
        assertThat(run(SandboxPolicy.builder(), "true").changes()).isEmpty();
    }

    @Test
    public void aDetachedSandboxKeepsItsLayerUntilItEnds() throws Exception {
        SandboxProcess process = start(policy(), "sleep 50");
        String name = process.name();
        process.detach();
        try {
            changesOf("true").close();
            assertThat(layers).isNotEmptyDirectory();
        } finally {
            launcher.directory().kill(name);
        }

        changesOf("true").close();
        assertThat(layers).isEmptyDirectory();
    }

    @Test
    public void aFailedLaunchLeavesNoLayer() throws Exception {
        assertThatThrownBy(() -> launcher.run(policy().build(), Command.of("no-such-program")))
                .hasMessageContaining("no-such-program");
        assertThatThrownBy(() -> run(policy().copyOnWrite(host.resolve("a"), "/v"), "true"))
                .hasMessageContaining(host.resolve("a").toString())
                .hasMessageContaining("folder");
        assertThatThrownBy(() -> run(policy().pidNamespace(false), "true")).hasMessageContaining("PID namespace");

        assertThat(layers).isEmptyDirectory();
    }

    private SandboxPolicy.Builder policy() {
        return SandboxPolicy.builder().copyOnWrite(host, "/w").directory("/w").stopWithCaller(true);
    }

    private SandboxProcess start(SandboxPolicy.Builder policy, String script) throws Exception {
        return closing(launcher.start(policy.build(), Command.of("sh", "-ec", script)));
    }

    private RunResult run(SandboxPolicy.Builder policy, String script) throws Exception {
        RunResult result = launcher.run(policy.build(), Command.of("sh", "-ec", script));
        assertThat(result.outcome().succeeded())
                .as(result + ": " + result.stderrText())
                .isTrue();
        return result;
    }

    private Changes changesOf(String script) throws Exception {
        return closing(run(policy(), script).changes().orElseThrow());
    }

    private static List<String> list(Changes changes) throws Exception {
        return changes.list().stream().map(Change::toString).toList();
    }
}
