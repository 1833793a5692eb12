package cage.itest.contract.copyonwrite;

import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Change;
import cage.api.Changes;
import cage.api.Command;
import cage.api.NoSuchSandboxException;
import cage.api.SandboxException;
import cage.api.SandboxProcess;
import cage.itest.harness.NeedsNamespaces;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.junit.Test;

/** Changes that later sandboxes continue. */
@NeedsNamespaces("Landlock isolation refuses copy-on-write")
public class WorkspaceContract extends WorkspaceBase {
    @Test
    public void aLaterSandboxGoesOnAndAnApplyEndsTheWorkspace() throws Exception {
        step("echo A >a; rm b");
        assertThat(step("cat a; ls; mkdir new; echo N >new/n")).isEqualTo("A\na\nd\n");
        assertUntouched();

        Changes changes = workspace();
        assertThat(names(changes.list()))
                .containsExactly("modified /w/a", "removed /w/b", "added /w/new", "added /w/new/n");
        changes.apply();
        changes.apply();

        assertEdited();
        assertThat(changes.list()).isEmpty();
        assertThat(layers).isEmptyDirectory();
    }

    @Test
    public void nothingButADiscardDropsIt() throws Exception {
        launcher.run(policy().build(), Command.of("sh", "-c", EDIT + "; exit 1"))
                .changes()
                .orElseThrow()
                .close();
        try (SandboxProcess killed = open()) {
            step(killed, "echo more >>a");
            launcher.directory().kill(killed.name());
        }
        assertThat(step("cat a")).isEqualTo("A\nmore\n");

        Changes other = workspace();
        workspace().discard();

        assertThat(layers).isEmptyDirectory();
        assertThat(step("cat a")).isEqualTo("a\n");
        assertThatThrownBy(other::apply).isInstanceOf(NoSuchSandboxException.class);
    }

    @Test
    public void aSecondWriterIsToldWhoHoldsIt() throws Exception {
        SandboxProcess first = open();
        step(first, EDIT);

        String holder = "held by the sandbox " + first.name() + ", which process "
                + ProcessHandle.current().pid();
        assertThatThrownBy(() -> step("true"))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining(holder);
        assertThatThrownBy(workspace()::apply).hasMessageContaining(holder);
        assertThatThrownBy(workspace()::discard).hasMessageContaining(holder);
        assertThat(store.list().get(0).holder()).contains(first.name());

        first.close();
        assertThat(store.list().get(0).holder()).isEmpty();
        assertThat(step("cat a")).isEqualTo("A\n");
    }

    @Test
    public void ofSeveralLaunchesAtOnceOneGetsIt() throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(4);
        closing(threads::shutdown);
        Callable<SandboxProcess> launch = () -> launcher.open(policy().build());
        List<SandboxProcess> winners = new ArrayList<>();
        for (Future<SandboxProcess> attempt : threads.invokeAll(List.of(launch, launch, launch, launch))) {
            try {
                winners.add(closing(attempt.get()));
            } catch (ExecutionException e) {
                assertThat(e.getCause()).hasMessageContaining("held by the sandbox");
            }
        }
        assertThat(winners).hasSize(1);
    }

    @Test
    public void itIsListedAndReadWhileItRuns() throws Exception {
        SandboxProcess sandbox = open();
        Changes changes = sandbox.changes().orElseThrow();
        assertThat(changes.list()).isEmpty();

        step(sandbox, EDIT + "; chmod 0 new/n new");
        Files.writeString(host.resolve("b"), "host\n");

        assertThat(names(changes.list()))
                .containsExactly("modified /w/a", "removed /w/b", "added /w/new", "added /w/new/n");
        assertThat(names(changes.conflicts())).containsExactly("removed /w/b");
        assertThat(text(changes.open("/w/new/n"))).isEqualTo("N\n");
        assertThatThrownBy(() -> changes.open("/w/d/c")).isInstanceOf(NoSuchFileException.class);
        assertThat(step(sandbox, "stat -c %a new; chmod 700 new; stat -c %a new/n"))
                .isEqualTo("0\n0\n");
    }

    @Test
    public void aLinkThatTookAListedFoldersPlaceIsNotFollowed() throws Exception {
        Path secret = Files.createDirectory(scratch.resolve("secret"));
        Files.writeString(secret.resolve("n"), "secret");
        SandboxProcess sandbox = open();
        step(sandbox, EDIT);
        Changes changes = workspace();
        changes.list();

        step(sandbox, "rm -r new; ln -s " + secret + " new");

        assertThatThrownBy(() -> changes.open("/w/new/n")).isInstanceOf(NoSuchFileException.class);
        sandbox.close();
        assertThatThrownBy(() -> changes.open("/w/new/n")).isInstanceOf(NoSuchFileException.class);
    }

    @Test
    public void aBusySandboxCanBeListedAndRecorded() throws Exception {
        Path secret = Files.createDirectory(scratch.resolve("secret"));
        Files.writeString(secret.resolve("outside"), "secret");
        SandboxProcess sandbox = open();
        step(sandbox, "echo A >a");
        closing(sandbox.exec(Command.of(
                "sh",
                "-c",
                "while :; do mkdir -p t/u; echo x >t/u/f; echo y >t/g; rm -r t; ln -s " + secret + " t; rm t; done")));
        Changes changes = workspace();

        for (int i = 0; i < 40; i++) {
            assertThat(names(changes.list())).contains("modified /w/a").noneMatch(name -> name.contains("outside"));
            changes.checkpoint("busy-" + i);
            assertThat(names(changes.since("busy-0")))
                    .allMatch(name -> name.contains("/w/t") && !name.contains("outside"));
        }
    }

    @Test
    public void aChoiceCanReadTheChangesAndLeavesTheCheckpoints() throws Exception {
        step("echo keep >a; echo drop >b");
        Changes changes = workspace();
        changes.checkpoint("both");
        Predicate<Change> kept = change -> {
            try {
                return text(changes.open(change.path())).equals("keep\n");
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };

        changes.discard(kept.negate());
        changes.apply(kept);

        assertThat(onHost("cat a b")).isEqualTo("keep\nb\n");
        assertThat(changes.checkpoints()).containsExactly("both");
        changes.apply();
        step("echo later >b");
        assertThatThrownBy(changes::apply).isInstanceOf(NoSuchSandboxException.class);
    }

    @Test
    public void sizingTheStoreDoesNotDisturbACallerInside() throws Exception {
        step(open(), EDIT);
        AtomicBoolean over = new AtomicBoolean();
        FutureTask<?> sizing = new FutureTask<>(() -> {
            while (!over.get()) {
                assertThat(store.list().get(0).size()).isPositive();
            }
            return null;
        });
        new Thread(sizing).start();
        try {
            for (int i = 0; i < 150; i++) {
                assertThat(workspace().list()).hasSize(4);
            }
        } finally {
            over.set(true);
        }
        sizing.get();
    }

    @Test
    public void aSetThatWasKeptAfterwardsCanBeContinued() throws Exception {
        Command edit = Command.of("sh", "-ec", EDIT + "; chmod 0 new/n");
        try (Changes changes = launcher.run(NAME, policy().withoutKeepChanges().build(), edit)
                .changes()
                .orElseThrow()) {
            assertThatThrownBy(() -> changes.checkpoint("x")).hasMessageContaining("keep-changes");
            assertThat(changes.keep()).isEqualTo(NAME);
            assertThatThrownBy(() -> step("true")).hasMessageContaining("open elsewhere");
        }

        assertThat(step("cat a; stat -c %a new/n; chmod 644 new/n")).isEqualTo("A\n0\n");
        workspace().apply();
        assertEdited();
    }

    @Test
    public void aLaunchThatCannotContinueItSaysWhyAndLeavesNothing() throws Exception {
        assertThatThrownBy(() -> launcher.run(policy().build(), Command.of("no-such-program")))
                .hasMessageContaining("no-such-program");
        assertThatThrownBy(() -> launcher.prepare(policy().build(), 1)).hasMessageContaining("pool");
        assertThatThrownBy(() ->
                        launcher.open(policy().withoutMount("/w").directory("/").build()))
                .hasMessageContaining("needs a copy-on-write folder");
        assertThat(layers).isEmptyDirectory();

        step(EDIT);
        assertThatThrownBy(() -> launcher.run(policy().build(), Command.of("no-such-program")))
                .hasMessageContaining("no-such-program");
        assertThatThrownBy(() -> launcher.open(
                        policy().copyOnWrite(host.resolve("d"), "/v").build()))
                .hasMessageContaining("changes to " + host + ":/w, not to");
        Path moved = Files.move(host, scratch.resolve("moved"));
        Files.createDirectory(host);
        assertThatThrownBy(this::open).hasMessageContaining("another folder in the place of " + host);

        Files.move(moved, host, REPLACE_EXISTING);
        workspace().apply();
        assertEdited();
    }

    @Test
    public void aFullStoreRefusesAndDeletesNothing() throws Exception {
        closing(() -> System.clearProperty("cage.store.size"));
        System.setProperty("cage.store.size", "5 MiB");
        step("head -c 2M /dev/urandom >big");
        Changes changes = workspace();
        changes.checkpoint("one");
        assertThat(store.list().get(0).size()).isBetween(4L << 20, 5L << 20);

        step("head -c 2M /dev/urandom >other");
        String full = "limited to 5M";
        assertThatThrownBy(() -> changes.checkpoint("two"))
                .hasMessageContaining(full)
                .hasMessageContaining("cage.store.size");
        assertThatThrownBy(this::open).hasMessageContaining(full);
        assertThatThrownBy(() -> launcher.open(policy().keepChanges("second").build()))
                .hasMessageContaining(full);
        Command edit = Command.of("sh", "-ec", EDIT);
        try (Changes passing = launcher.run(policy().withoutKeepChanges().build(), edit)
                .changes()
                .orElseThrow()) {
            assertThatThrownBy(passing::keep).hasMessageContaining(full);
            passing.apply();
        }
        assertEdited();
        assertThat(changes.checkpoints()).containsExactly("one");

        changes.discardCheckpoints();
        assertThat(changes.checkpoints()).isEmpty();
        assertThat(step("cat big other | wc -c")).isEqualTo((4 << 20) + "\n");
    }

    @Test
    public void aFileOfHolesDoesNotFillTheStore() throws Exception {
        step("truncate -s 1T holes");

        assertThat(store.list().get(0).size()).isEqualTo(policy().build().cowSize());
        assertThatThrownBy(() -> workspace().checkpoint("x")).hasMessageContainingAll("limited to 20G", "/w/holes");
        step("rm holes");
    }
}
