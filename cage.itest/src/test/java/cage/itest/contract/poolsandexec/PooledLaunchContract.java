package cage.itest.contract.poolsandexec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.CommandNotFoundException;
import cage.api.Limit;
import cage.api.NameInUseException;
import cage.api.Outcome;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.control.Pids;
import cage.itest.harness.Run;
import cage.itest.model.HostProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.Test;

/** A launch from a pool cannot be told from a fresh one. */
public class PooledLaunchContract extends ControlBase {
    @Test
    public void theCommandSeesTheSameSandbox() throws Exception {
        SandboxPolicy policy = asAnotherUser(sharingScratch())
                .hostname("worker")
                .env("A", "policy")
                .openFiles(77)
                .build();
        Command show = sh("""
                %s; id; hostname; pwd; %s; cat; echo note > /dev/stderr
                grep -E '^(Cap|NoNewPrivs|Seccomp|Sig[BI])' /proc/self/status
                cat /proc/self/limits; cut -d ' ' -f 2,3 /proc/mounts; ls /proc/self/fd
                """.formatted(Run.isLandlock() ? "cat /proc/$$/comm" : "echo $$ $PPID", ENVIRONMENT))
                .env("B", "command")
                .directory("/usr")
                .stdin(Redirect.text("input\n"))
                .build();
        SandboxPool pool = closing(launcher.prepare(policy, 1));

        RunResult pooled = pool.run(show);

        assertThat(pool.misses()).isZero();
        assertThat(pooled.stdoutText())
                .contains(ANOTHER_UID, "B=command", "input")
                .isEqualTo(launcher.run(policy, show).stdoutText());
        assertThat(pooled.stderrText()).isEqualTo("note\n");
    }

    @Test
    public void onlyTheInitIsInTheCallersGroupAndNotWithANewSession() throws Exception {
        HostProcess jvm = HostProcess.jvm();
        for (boolean own : List.of(false, true)) {
            SandboxPool pool = closing(
                    launcher.prepare(SandboxPolicy.builder().newSession(own).build(), 1));
            HostProcess command =
                    HostProcess.of(Pids.below(closing(pool.start(IDLE)).pid()).get(0));

            assertThat(command.session()).isNotEqualTo(jvm.session());
            eventually(() ->
                    assertThat(command.parent().group().equals(jvm.group())).isEqualTo(!own));
        }
    }

    @Test
    public void failuresAreThrownAndThePoolGoesOn() throws Exception {
        SandboxPool pool = closing(launcher.prepare(sharingScratch().build(), 3));
        SandboxProcess owner = idle(uniqueName());

        assertThatThrownBy(() -> pool.start(Command.of("no-such-program")))
                .isInstanceOf(CommandNotFoundException.class);
        assertThatThrownBy(() -> pool.start(owner.name(), Command.of("touch", "denied")))
                .isInstanceOf(NameInUseException.class);
        assertThatThrownBy(() -> pool.run(owner.name(), Command.of("touch", "denied")))
                .isInstanceOf(NameInUseException.class);

        owner.close();
        endOf(closing(pool.start(owner.name(), Command.of("touch", "control"))));
        assertThat(scratch.toFile().list()).containsExactly("control");
    }

    @Test
    public void theClocksStartWithTheCommand() throws Exception {
        Duration timeout = Run.scaled(Duration.ofMillis(400));
        SandboxPool pool = closing(
                launcher.prepare(SandboxPolicy.builder().timeout(timeout).build(), 1));
        endOf(closing(launcher.start(
                DEFAULTS, IDLE.toBuilder().timeout(timeout.multipliedBy(2)).build())));
        Instant start = Instant.now();

        SandboxProcess sandbox = closing(pool.start(IDLE));
        Outcome outcome = endOf(sandbox);

        assertThat(pool.misses()).isZero();
        assertThat(outcome.limit()).hasValue(Limit.TIMEOUT);
        assertThat(outcome.usage().wallTime()).isBetween(timeout, Duration.between(start, Instant.now()));
    }

    @Test
    public void aBindWhoseSourceWasReplacedNeverShowsTheOldOne() throws Exception {
        Path folder = folderWith("folder", "old");
        Path file = Files.writeString(scratch.resolve("file"), "old\n");
        Path link = Files.createSymbolicLink(scratch.resolve("link"), folderWith("first", "old"));
        SandboxPolicy policy = SandboxPolicy.builder()
                .writable(handOver(folder))
                .readOnly(file)
                .readOnly(link)
                .directory(scratch.toString())
                .build();
        SandboxPool pool = closing(launcher.prepare(policy, 2));
        Command show = sh("echo $(cat folder/text file link/text)").build();
        assertThat(pool.run(show).stdoutText()).isEqualTo("old old old\n");
        assertThat(pool.misses()).isZero();

        awaitFull(pool);
        Files.move(folder, scratch.resolve("moved"));
        handOver(folderWith("folder", "new"));
        assertThat(pool.run(show).stdoutText()).isEqualTo("new old old\n");

        awaitFull(pool);
        Files.delete(file);
        Files.writeString(file, "new\n");
        assertThat(pool.run(show).stdoutText()).isEqualTo("new new old\n");

        awaitFull(pool);
        Files.delete(link);
        Files.createSymbolicLink(link, folderWith("second", "new"));
        assertThat(pool.run(show).stdoutText()).isEqualTo("new new new\n");
    }

    @Test
    public void aBindWhoseSourceIsGoneFailsTheLaunchUntilItIsBack() throws Exception {
        Path folder = folderWith("folder", "old");
        SandboxPool pool = closing(
                launcher.prepare(SandboxPolicy.builder().readOnly(folder).build(), 2));
        Command show = Command.of("cat", folder + "/text");
        Files.move(folder, scratch.resolve("moved"));

        assertThatThrownBy(() -> pool.run(show))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining(folder.toString());

        folderWith("folder", "new");
        assertThat(pool.run(show).stdoutText()).isEqualTo("new\n");
        awaitFull(pool);
    }

    @Test
    public void aFileThatWasAddedToABindIsSeenWithoutAMiss() throws Exception {
        SandboxPool pool = closing(launcher.prepare(sharingScratch().build(), 1));
        Files.writeString(scratch.resolve("upload"), "late");

        assertThat(pool.run(Command.of("cat", "upload")).stdoutText()).isEqualTo("late");
        assertThat(pool.misses()).isZero();
    }

    private Path folderWith(String name, String text) throws IOException {
        Path folder = Files.createDirectory(scratch.resolve(name));
        Files.writeString(folder.resolve("text"), text + "\n");
        return folder;
    }

    private static void awaitFull(SandboxPool pool) throws InterruptedException {
        eventually(() -> assertThat(pool.waiting()).isEqualTo(2));
    }
}
