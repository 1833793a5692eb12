package cage.itest.contract.terminals;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.Limit;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.api.Terminal;
import cage.itest.harness.ContractBase;
import cage.itest.harness.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.Test;

/** A terminal of the command's own, through the API. */
public class OwnTerminalContract extends ContractBase {
    private static final SandboxPolicy POLICY =
            SandboxPolicy.builder().stopWithCaller(true).build();
    private static final String CTRL_C = "\003";
    private static final String CTRL_Z = "\032";

    @Test
    public void allThreeStreamsAreOneControllingTerminal() throws Exception {
        String script =
                "test -t 0; test -t 1; test -t 2; stty size; echo a >&2; echo b >/dev/tty; echo c >/dev/stdout; tty";

        RunResult result = launcher.run(POLICY, inTerminal(script).build());

        assertThat(result.stdoutText())
                .matches("30 100\r\na\r\nb\r\nc\r\n/dev/pts/" + (Run.isLandlock() ? "\\d+" : "0") + "\r\n");
        assertThat(result.stderr()).isEmpty();
        assertThat(launcher.run(POLICY, Command.of("sh", "-ec", script))
                        .outcome()
                        .exitCode())
                .hasValue(1);
    }

    @Test
    public void theTerminalHasAType() throws Exception {
        Command.Builder echo = inTerminal("echo $TERM");

        assertThat(launcher.run(POLICY, echo.build()).stdoutText()).startsWith("xterm");
        assertThat(launcher.run(POLICY, echo.env("TERM", "vt100").build()).stdoutText())
                .isEqualTo("vt100\r\n");
    }

    @Test
    public void thePolicysTypeHoldsForACommandThatEntersByName() throws Exception {
        String name = uniqueName();
        closing(launcher.open(name, POLICY.toBuilder().env("TERM", "vt52").build()));

        SandboxProcess shell = closing(
                launcher.directory().exec(name, inTerminal("env | grep ^TERM=").build()));

        assertThat(shell.inputReader().lines()).containsExactly("TERM=vt52");
    }

    @Test
    public void withNoTerminalToInheritItIs80By24() throws Exception {
        Command command = inTerminal("stty size").terminal(Terminal.inherit()).build();

        assertThat(launcher.run(POLICY, command).stdoutText()).isEqualTo("24 80\r\n");
    }

    @Test
    public void resizingSignalsTheCommand() throws Exception {
        assertResizes(closing(launcher.start(POLICY, waitingForResize())));
    }

    @Test
    public void pooledAndFurtherCommandsGetOneToo() throws Exception {
        SandboxPool pool = closing(launcher.prepare(POLICY, 1));
        assertResizes(closing(pool.start(waitingForResize())));

        SandboxProcess sandbox = closing(launcher.open(POLICY));
        SandboxProcess first = closing(sandbox.exec(waitingForResize()));
        assertResizes(closing(launcher.directory().exec(sandbox.name(), waitingForResize())));
        assertResizes(first);
    }

    @Test
    public void resizingNeedsATerminal() throws Exception {
        SandboxProcess process = closing(launcher.start(POLICY, Command.of("cat")));

        assertThatThrownBy(() -> process.resize(Terminal.of(1, 1))).isInstanceOf(IllegalStateException.class);
    }

    @Test
    public void aShellHasJobControl() throws Exception {
        assumeProgram("bash");
        SandboxProcess shell = closing(launcher.start(
                POLICY, inTerminal("PS1='ready> ' exec bash --norc -i").build()));
        assertThat(readUntil(shell, "ready> ")).doesNotContain("no job control");

        type(shell, "sed -u s/^/got-/\none\n");
        readUntil(shell, "got-one");
        type(shell, CTRL_Z);
        assertThat(readUntil(shell, "ready> ")).contains("Stopped");
        type(shell, "fg\ntwo\n");
        readUntil(shell, "got-two");
        type(shell, CTRL_C);
        readUntil(shell, "ready> ");
        type(shell, "exit $?\n");

        assertThat(shell.await().exitCode()).hasValue(130);
    }

    @Test
    public void ctrlCEndsTheCommandAndNotTheCaller() throws Exception {
        SandboxProcess process = closing(
                launcher.start(POLICY, inTerminal("echo up; exec sleep 50").build()));
        readUntil(process, "up");

        type(process, CTRL_C);

        assertThat(process.await().signal()).hasValue(2);
    }

    @Test
    public void theEndOfInputReachesEveryReader() throws Exception {
        for (String input : List.of("", "line\n", "no newline")) {
            Command count = inTerminal("echo \"<$(wc -c)>\"; cat")
                    .stdin(Redirect.text(input))
                    .build();
            assertThat(launcher.run(POLICY, count).stdoutText()).endsWith("<" + input.length() + ">\r\n");
        }

        SandboxProcess cat = closing(launcher.start(POLICY, inTerminal("cat").build()));
        type(cat, "x\n");
        readUntil(cat, "x\r\nx\r\n");
        assertThat(cat.isAlive()).isTrue();
        cat.getOutputStream().close();
        assertThat(cat.waitFor()).isZero();
    }

    @Test
    public void theEndOfInputEndsAShellWithLineEditing() throws Exception {
        assumeProgram("bash");
        Command shell = inTerminal("exec bash --norc -i")
                .stdin(Redirect.text("echo $((6 * 7))\n"))
                .build();

        assertThat(launcher.run(POLICY, shell).stdoutText()).contains("42");
    }

    @Test
    public void muchInputAndOutputArriveWhole() throws Exception {
        SandboxProcess process = closing(launcher.start(
                POLICY,
                inTerminal("stty raw -echo; echo up; exec head -c 1000000").build()));
        readUntil(process, "up\n");
        String text = "123456789\n".repeat(100_000);
        FutureTask<Void> typing = new FutureTask<>(() -> {
            type(process, text);
            return null;
        });
        new Thread(typing).start();

        assertThat(process.getInputStream().readAllBytes()).isEqualTo(text.getBytes(UTF_8));
        typing.get();
    }

    @Test
    public void aBackgroundProcessOnTheTerminalDelaysNothing() throws Exception {
        Command command = inTerminal("trap '' HUP; sleep 99 & echo done").build();

        assertThat(launcher.run(POLICY, command).stdoutText()).isEqualTo("done\r\n");
        assertThat(closing(launcher.open(POLICY)).run(command).stdoutText()).isEqualTo("done\r\n");
    }

    @Test
    public void theScreenCanGoToAFileAndCountsAsOutput() throws Exception {
        Path screen = scratch.resolve("screen");
        SandboxPolicy limited = POLICY.toBuilder().maxOutput(1000).build();

        RunResult result = launcher.run(
                limited, inTerminal("yes").stdout(Redirect.to(screen)).build());

        assertThat(result.outcome().limit()).contains(Limit.MAX_OUTPUT);
        assertThat(Files.readString(screen)).startsWith("y\r\n").hasSize(1000);
    }

    private static Command waitingForResize() {
        return inTerminal("trap 'stty size; exit 7' WINCH; stty size; sleep 50 & wait")
                .build();
    }

    private static void assertResizes(SandboxProcess process) throws Exception {
        assertThat(readUntil(process, "\n")).isEqualTo("30 100\r\n");

        process.resize(Terminal.of(132, 43));

        assertThat(readUntil(process, "\n")).isEqualTo("43 132\r\n");
        assertThat(process.waitFor()).isEqualTo(7);
        process.resize(Terminal.of(1, 1));
    }

    private static Command.Builder inTerminal(String script) {
        return Command.builder("sh", "-ec", script).terminal(Terminal.of(100, 30));
    }

    private static void type(SandboxProcess process, String keys) throws IOException {
        process.getOutputStream().write(keys.getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    private static String readUntil(SandboxProcess process, String end) throws IOException {
        StringBuilder screen = new StringBuilder();
        while (!screen.toString().endsWith(end)) {
            int next = process.getInputStream().read();
            assertThat(next).as("waiting for %s after: %s", end, screen).isNotNegative();
            screen.append((char) next);
        }
        return screen.toString();
    }
}
