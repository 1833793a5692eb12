package cage.itest.contract.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.Redirect;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.itest.cli.Typed;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.KernelLandlock;
import cage.itest.harness.Probes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.Test;

/**
 * The process group, the terminal and stdin lead in, never out. A bystander shares them with the caller and tells what
 * reached it. The control is the same probe with no sandbox.
 */
public class CallerProtectionContract extends ConfinementBase {
    private static final String UNTOUCHED = "end";
    private static final String[] STDIN_CHANGES = {"chmod-stdin", "touch-stdin", "write-stdin"};

    @Test
    public void aSignalToTheSharedGroupReachesNothingOutside() throws Exception {
        assertThat(bare("hidden", "kill")).contains("got SIGURG");
        assertThat(bare("hidden", "kill-disguised")).contains("got SIGURG");

        String answer = KernelLandlock.hasScopes() ? DONE : "EPERM";
        assertThat(caged("hidden", "shared", "kill", "kill-disguised")).containsExactly(answer, answer, UNTOUCHED);
    }

    @Test
    public void theSharedGroupCannotBeSlowedDown() throws Exception {
        assertThat(bare("hidden", "renice")).contains("slowed down");
        assertThat(bare("hidden", "idle-io")).contains("slowed down");

        assertThat(caged("hidden", "shared", "renice", "idle-io")).containsExactly("EPERM", "EPERM", UNTOUCHED);
    }

    @Test
    public void theCommandCannotTypeIntoTheTerminal() throws Exception {
        assertThat(caged("stdin", "shared", "type", "type-disguised")).containsExactly("EPERM", "EPERM", UNTOUCHED);

        List<String> control = bare("stdin", "type-disguised");
        assumeTrue("this host lets nobody type into a terminal", !control.contains("EIO"));
        assertThat(control).contains("read typed!.");
    }

    @Test
    public void theTerminalCannotBeMadeToSignalItsForegroundGroup() throws Exception {
        assertThat(bare("stdin", "async")).contains("got SIGURG");
        assertThat(bare("stdin", "async-ioctl")).contains("got SIGURG");

        assertThat(caged("stdin", "shared", "async", "async-ioctl")).containsExactly("EPERM", "EPERM", UNTOUCHED);
        assertThat(caged("stdin", "new-session", "async", "async-ioctl"))
                .hasSizeGreaterThan(2)
                .noneMatch(line -> line.startsWith("got "))
                .endsWith(UNTOUCHED);
    }

    @Test
    public void theCallersTerminalOpensOnlyIfItIsOneOfTheStreams() throws Exception {
        assertThat(caged("hidden", "shared", "read-terminal")).containsExactly("ENXIO", UNTOUCHED);
        assertThat(caged("stdin", "shared", "read-terminal")).containsExactly(DONE, "read .", UNTOUCHED);
    }

    @Test
    public void theMasterOfAnotherTerminalIsNotTakenForTheCallersOwn() throws Exception {
        assumeProgram("python3");
        assumeProgram("script");
        Files.writeString(scratch.resolve("on-master.py"), """
                import os, pty, subprocess, sys
                child, master = pty.fork()
                if child == 0:
                    os.execvp("sh", ["sh", "-c", "echo; exec cat"])
                os.read(master, 1)
                sys.exit(subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=master, stderr=subprocess.DEVNULL))
                """);
        String line = "python3 on-master.py %s sh -c 'echo reached >/dev/tty; exit 7'";

        try (Typed control = Typed.onTerminal(scratch, line.formatted(""));
                Typed caged = Typed.onTerminal(scratch, line.formatted("cage run"))) {
            assertThat(control.end().stdout()).contains("reached");
            Typed.Result result = caged.end();
            assertThat(result.status()).isEqualTo(7);
            assertThat(result.stdout()).doesNotContain("reached");
        }
    }

    /** The kernel sends an orphaned group SIGHUP and SIGCONT. Only the latter reaches every member on every kernel. */
    @Test
    public void inANewSessionTheCommandCannotHaveTheCallersGroupHungUp() throws Exception {
        assertThat(bare("hidden", "orphan")).contains("got SIGCONT");

        assertThat(caged("hidden", "new-session", "orphan")).hasSize(2).endsWith(UNTOUCHED);
    }

    @Test
    public void aFileGivenAsStdinCannotBeChanged() throws Exception {
        for (String change : STDIN_CHANGES) {
            Path file = oldFile(change);
            Map<String, Object> before = state(file);
            Attempt attempt = Attempt.of("caller " + change);

            launcher.run(
                    attempt.visibleIn(policy()),
                    Command.builder(attempt.commandLine())
                            .stdin(Redirect.from(file))
                            .build());
            assertThat(state(file)).as(change).isEqualTo(before);

            output(new ProcessBuilder(attempt.commandLine()).redirectInput(file.toFile()));
            assertThat(state(file)).as(change).isNotEqualTo(before);
        }
    }

    @Test
    public void norOneThatIsTheCallersOwnStdin() throws Exception {
        Path file = oldFile("inherited");
        Map<String, Object> before = state(file);

        String answers = output(new ProcessBuilder(caller("shared", STDIN_CHANGES)).redirectInput(file.toFile()));

        assertThat(answers).hasLineCount(STDIN_CHANGES.length);
        assertThat(state(file)).isEqualTo(before);
    }

    @Test
    public void aFolderIsRefusedAsAStream() throws Exception {
        Command reading = Command.builder("true").stdin(Redirect.from(scratch)).build();
        Command writing = Command.builder("true").stdout(Redirect.to(scratch)).build();
        for (Command command : List.of(reading, writing)) {
            assertThatThrownBy(() -> launcher.run(SandboxPolicy.defaults(), command))
                    .isInstanceOf(SandboxException.class)
                    .hasMessageContaining(scratch.toString())
                    .hasMessageFindingMatch("folder|directory");
        }

        List<String> inherited = new ArrayList<>(List.of("sh", "-c", "exec \"$@\" <. 2>&1", "sh"));
        inherited.addAll(caller("shared", "touch-stdin"));
        assertThat(output(new ProcessBuilder(inherited)))
                .contains("SandboxException")
                .containsPattern("folder|directory");
    }

    private List<String> bare(String terminal, String action) throws Exception {
        return besideABystander(terminal, Attempt.of("caller " + action).commandLine());
    }

    private List<String> caged(String terminal, String session, String... actions) throws Exception {
        return besideABystander(terminal, caller(session, actions));
    }

    private static List<String> caller(String session, String... actions) throws Exception {
        List<String> arguments = new ArrayList<>(
                List.of(session, Probes.compile("attempt-caller").toString()));
        arguments.addAll(List.of(actions));
        return ChildJvm.command(List.of(), InheritingCaller.class, arguments.toArray(String[]::new));
    }

    private List<String> besideABystander(String terminal, List<String> command) throws Exception {
        List<String> line = new ArrayList<>(List.of(Probes.compile("bystander").toString(), terminal));
        line.addAll(command);
        return output(new ProcessBuilder(line)).lines().toList();
    }

    /** A file that anyone may write, so that a root caller's command is not stopped by its mode alone. */
    private Path oldFile(String name) throws IOException {
        Path file = Files.writeString(scratch.resolve(name), "input");
        Files.setAttribute(file, "unix:mode", 0666);
        return Files.setLastModifiedTime(file, FileTime.fromMillis(0));
    }

    private static Map<String, Object> state(Path file) throws IOException {
        return Map.of(
                "content", Files.readString(file),
                "metadata", Files.readAttributes(file, "unix:mode,uid,lastModifiedTime,ctime"));
    }
}
