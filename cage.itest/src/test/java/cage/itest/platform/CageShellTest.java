package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import cage.itest.harness.PlatformBase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.Test;

/** {@code cage shell} as a whole process, with a script and on a terminal. */
public class CageShellTest extends PlatformBase {
    private static final String PROMPT = "cage> ";

    @Test
    public void aScriptHasTheStreamsAndTheStatusOfItsCommands() throws Exception {
        Files.writeString(scratch.resolve("p.toml"), "hostname = \"box\"\n");
        String script = "run cat; run --profile p.toml uname -n | grep b; run sh -c \"echo err >&2; exit 7\"";

        assertThat(Typed.run(scratch, "echo in | cage shell -c '" + script + "'"))
                .isEqualTo(new Result(7, "in\nbox\n", "err\n"));
    }

    @Test
    public void exitEndsAScript() throws Exception {
        assertThat(Typed.run(scratch, "cage shell -c 'echo a; each [1 2] { exit 4; echo b }; echo c'"))
                .isEqualTo(new Result(4, "a\n", ""));
    }

    @Test
    public void exitNamesAStatusThatIsNoNumber() throws Exception {
        assertThat(Typed.run(scratch, "cage shell -c 'exit x'"))
                .isEqualTo(new Result(125, "", "cage: exit: expected a whole number, not \"x\"\n"));
    }

    @Test
    public void aBrokenScriptFromStdinFails() throws Exception {
        Result result = Typed.run(scratch, "printf 'echo first\\r\\nabsent\\r\\necho never\\r\\n' | cage shell");

        assertThat(result).isEqualTo(new Result(125, "first\n", "cage: Command not found: absent\n"));
    }

    @Test
    public void sigtermStopsTheCommandGracefullyAndSkipsTheRest() throws Exception {
        Files.writeString(
                scratch.resolve("script"),
                "run sh -c 'trap \"sleep 0.3; echo saved; exit\" TERM; echo up; sleep 30 & wait'\necho never");
        Typed shell = closing(Typed.start(scratch, "exec cage shell < script"));
        shell.expect("up");

        shell.signal("TERM");

        assertThat(shell.end()).isEqualTo(new Result(143, "up\nsaved\n", ""));
    }

    @Test
    public void twoRunAtOnceWithoutAPortAndLeaveNoFiles() throws Exception {
        Path temporary = Files.createDirectory(scratch.resolve("tmp"));
        String shell = "CAGE_JAVA_OPTS=-Djava.io.tmpdir=tmp exec cage shell -c 'run head -n 1; run sh -c \"exit 5\"'";
        Typed first =
                closing(Typed.start(scratch, "echo $$ > pid; " + shell.replace("run head", "run echo up; run head")));
        first.expect("up");

        assertThat(Typed.run(scratch, shell).status()).isEqualTo(5);
        List<String> sockets = Typed.output(scratch, "readlink /proc/$(cat pid)/fd/* || true")
                .lines()
                .filter(target -> target.startsWith("socket:"))
                .map(target -> " " + target.replaceAll("\\D", "") + " ")
                .toList();
        String ports = Typed.output(scratch, "cat /proc/net/tcp* /proc/net/udp*");
        assertThat(sockets).noneMatch(ports::contains);

        first.type("line\n");
        assertThat(first.end().status()).isEqualTo(5);
        assertThat(temporary).isEmptyDirectory();
    }

    @Test
    public void thePromptCompletesEditsAndOutlivesCtrlC() throws Exception {
        assumeProgram("script");
        String name = uniqueName();
        closing(() -> Typed.run(scratch, "cage kill " + name));
        Typed shell = closing(Typed.onTerminal(scratch, "exec cage shell"));
        shell.expect(PROMPT);

        shell.type("cage:ru\t--det\t--idle --name " + name + "\r");
        shell.expect("\n" + name + "\n");
        shell.expect(PROMPT);
        shell.type("inspect " + name.substring(0, 14) + "\t\001cage:\r");
        shell.expect("running");
        shell.expect(PROMPT);

        shell.type(
                "run sh -c 'trap \"echo saved $$; exit\" TERM; echo up $$; read line; echo got $line; sleep 30 & wait'\r");
        shell.expect("up 2");
        shell.type("typed\r");
        shell.expect("got typed");
        shell.type("\003");
        shell.expect("saved 2");

        shell.type("run --tty sh -c 'stty size'\r");
        shell.expect("30 100");
        shell.expect(PROMPT);
        shell.type("\004");
        assertThat(shell.end().status()).isZero();
    }
}
