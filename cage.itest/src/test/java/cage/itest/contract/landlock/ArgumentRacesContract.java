package cage.itest.contract.landlock;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.TimeLimit;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.Test;

/**
 * An argument that changes while the supervisor looks at it gains nothing. A row has held only if its calls really met
 * both sides, in turns. Outside a sandbox the same races reach the other side.
 */
public class ArgumentRacesContract extends GuardBase {
    @Test
    @TimeLimit(seconds = 180)
    public void inAWritableFolder() throws Exception {
        Path writable = folder("w");
        race(SandboxPolicy.builder().writable(writable).directory(writable.toString()), List.of());
    }

    @Test
    @TimeLimit(seconds = 180)
    public void inAFolderThatIsRedirected() throws Exception {
        race(SandboxPolicy.builder(), List.of("/tmp/"));
    }

    @Test
    @TimeLimit(seconds = 180)
    public void thePidOfAMemberThatExitsLeadsToNoStranger() throws Exception {
        Path board = handOver(Files.write(scratch.resolve("board"), new byte[64]));
        List<String> aim = probe("race-pids", "aim", board);
        String take = ChildJvm.line(probe("race-pids", "take", board));
        // Only the stranger keeps the capability to choose a pid.
        List<String> beside =
                inPidNamespace(take + " & setpriv --inh-caps=-all --ambient-caps=-all \"$@\"; wait", "--keep-caps");

        assertThat(outputOf(new ProcessBuilder(joined(beside, joined(asCommandsUser(), aim))))
                        .lines())
                .containsExactlyInAnyOrder("members 60", "refused 0", "struck 60");

        Files.write(board, new byte[64]);
        Caller caller = caller(beside, List.of());
        caller.send("run", "rw=" + board + " ro=" + aim.get(0), aim.toArray(String[]::new));
        assertThat(List.of(caller.readLine(), caller.readLine()))
                .contains("struck 0")
                .anyMatch(line -> line.endsWith(": members 60|refused 60"));
    }

    private void race(SandboxPolicy.Builder policy, List<String> prefix) throws Exception {
        Path readOnly = folder("r");
        handOver(Files.writeString(readOnly.resolve("file"), "kept"));
        Files.setAttribute(handOver(Files.copy(Path.of("/bin/true"), readOnly.resolve("closed"))), "unix:mode", 0100);
        Path secret = handOver(Files.writeString(scratch.resolve("secret"), "secret"));
        // A launch refuses a read-only folder that holds a socket already.
        SandboxProcess sandbox = closing(launcher.open(showing(probe("race-arguments"), policy.readOnly(readOnly))));
        OutsideServer server = serveIn(readOnly);
        HostProcess stranger = HostProcess.of(spawn(plain(List.of("sleep", "300"))));
        eventually(() -> assertThat(stranger.name()).isEqualTo("sleep"));
        List<String> probe = probe("race-arguments", readOnly, secret, server.abstractName(), stranger.pid());
        Map<Path, Object> before = stateOf(readOnly);

        Answers answers = answersOf(sandbox.run(Command.of(joined(probe, prefix))));

        answers.assertAll("held");
        assertThat(changedIn(readOnly, before)).isEmpty();
        assertThat(server.touched()).isEmpty();

        outside(probe).assertAll("reached");
        assertThat(changedIn(readOnly, before)).contains(readOnly, readOnly.resolve("file"));
        assertThat(server.touched()).containsExactly("path", "abstract");
    }
}
