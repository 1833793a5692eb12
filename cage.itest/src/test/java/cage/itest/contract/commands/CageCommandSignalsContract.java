package cage.itest.contract.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.NoSuchSandboxException;
import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import cage.itest.harness.ContractBase;
import java.nio.file.Files;
import java.util.List;
import org.junit.Test;

/** {@code cage run} in the foreground: signals, Ctrl-C and terminals. */
public class CageCommandSignalsContract extends ContractBase {
    private static final String SAVES =
            "sh -c 'trap \"echo saved INT; exit 3\" INT; trap \"echo saved TERM; exit 3\" TERM; echo up; sleep 30 & wait'";

    @Test
    public void sigtermAndSighupStopTheCommandGracefully() throws Exception {
        for (String signal : List.of("TERM", "HUP")) {
            Typed cage = closing(Typed.start(scratch, "exec cage run -- " + SAVES));
            cage.expect("up");

            cage.signal(signal);

            assertThat(cage.end()).isEqualTo(new Result(3, "up\nsaved TERM\n", ""));
        }
    }

    @Test
    public void aCommandThatIgnoresTheStopIsKilledAfterTheGrace() throws Exception {
        Typed cage =
                closing(Typed.start(scratch, "exec cage run --grace 100ms sh -c 'trap \"\" TERM; echo up; sleep 99'"));
        cage.expect("up");

        cage.signal("TERM");

        assertThat(cage.end().status()).isEqualTo(137);
    }

    @Test
    public void theSandboxDiesWithCage() throws Exception {
        String name = uniqueName();
        Typed cage = closing(Typed.start(scratch, "exec cage run --name " + name + " sh -c 'echo up; sleep 40'"));
        cage.expect("up");
        launcher.directory().inspect(name);

        cage.signal("KILL");

        eventually(() -> assertThatThrownBy(() -> launcher.directory().inspect(name))
                .isInstanceOf(NoSuchSandboxException.class));
    }

    @Test
    public void ctrlCReachesTheCommandOnceAndCageWaits() throws Exception {
        assertThat(afterCtrlC("")).containsOnlyOnce("saved").contains("saved INT");
    }

    @Test
    public void ctrlCStopsACommandInANewSession() throws Exception {
        assertThat(afterCtrlC("--new-session")).containsOnlyOnce("saved").contains("saved TERM");
    }

    @Test
    public void ctrlCThatEndsTheCommandEndsAScriptToo() throws Exception {
        assumeProgram("script");
        for (String option : List.of("", "--new-session")) {
            Files.writeString(
                    scratch.resolve("steps"), "cage run " + option + " sh -c 'echo up; exec sleep 30'; echo next");
            Typed bash = closing(Typed.onTerminal(scratch, "exec bash steps"));
            bash.expect("up");

            bash.type("\003");

            Result result = bash.end();
            assertThat(result.stdout()).doesNotContain("next");
            assertThat(result.status()).isEqualTo(130);
        }
    }

    @Test
    public void aTerminalFollowsTheCallersSizeAndIsRestoredAfterAKill() throws Exception {
        assumeProgram("script");
        String name = uniqueName();
        Typed cage = closing(Typed.onTerminal(
                scratch,
                "stty -g > before; cage run --tty --name " + name
                        + " sh -c 'trap \"stty size\" WINCH; stty size; while :; do sleep 30 & wait; done'"
                        + "; echo status $?; stty -g > after"));
        cage.expect("30 100");
        Typed.output(scratch, "stty -F $(cat .tty) -g > during; stty -F $(cat .tty) rows 41");
        cage.expect("41 100");

        launcher.directory().kill(name);

        assertThat(cage.end().stdout()).contains("status 137");
        String before = Files.readString(scratch.resolve("before"));
        assertThat(Files.readString(scratch.resolve("during"))).isNotEqualTo(before);
        assertThat(Files.readString(scratch.resolve("after"))).isEqualTo(before);
    }

    @Test
    public void aJobInTheBackgroundGetsNoKeysUntilItIsBroughtForward() throws Exception {
        assumeProgram("script");
        Files.writeString(scratch.resolve("jobs"), """
                cage run --tty true & wait
                cage run --new-session sh -c 'echo up; sed "s/^/inside /"' &
                until test -e typed; do sleep 0.1; done
                read line; echo "outside $line"
                fg >/dev/null
                """);
        Typed cage = closing(Typed.onTerminal(scratch, "exec sh -m jobs"));
        cage.expect("--tty in the background");
        cage.expect("up");

        cage.type("first\n");
        cage.expect("first");
        Files.createFile(scratch.resolve("typed"));
        cage.expect("outside first");
        cage.type("second\n\004");

        cage.expect("inside second");
        assertThat(cage.end().status()).isZero();
    }

    private String afterCtrlC(String option) throws Exception {
        assumeProgram("script");
        Typed cage = closing(Typed.onTerminal(scratch, "exec cage run " + option + " -- " + SAVES));
        cage.expect("up");

        cage.type("\003");

        Result result = cage.end();
        assertThat(result.status()).isEqualTo(3);
        return result.stdout();
    }
}
