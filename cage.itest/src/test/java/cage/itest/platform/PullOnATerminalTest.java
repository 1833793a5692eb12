package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.cli.StallingRelay;
import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import java.util.List;
import org.junit.Before;
import org.junit.Test;

/** A pull that a person watches and stops. It stands still in the middle of its layers until the test lets it go on. */
public class PullOnATerminalTest extends ImageCommandsBase {
    private static final int LAYERS = 6;

    private StallingRelay relay;
    private String slow;

    @Before
    public void pushMoreLayers() throws Exception {
        for (int layer = 1; layer < LAYERS; layer++) {
            output(
                    "head -c 300000 /dev/urandom > file; tar -cf layer file; umoci raw add-layer --image layout:one layer");
        }
        registry.push(images, "one", "tool:one");
        relay = closing(new StallingRelay(Integer.parseInt(registry.host().replaceFirst(".*:", "")), 200_000));
        slow = relay.host() + "/tool:one";
    }

    /** tmux is the terminal here, since it can say what is on its screen and what has scrolled off. */
    @Test
    public void theProgressFitsASmallScreenAndLeavesNoTrace() throws Exception {
        assumeProgram("tmux");
        String tmux = "tmux -f /dev/null -S tmux ";
        closing(() -> type(tmux + "kill-server"));
        output("SHELL=/bin/sh " + tmux + "new -d -x 30 -y 5 'echo before; cage run --image " + slow
                + "; echo after; cat'");
        relay.awaitStall();

        eventually(() -> {
            List<String> screen = output(tmux + "capture-pane -pS -").lines().toList();
            assertThat(screen).hasSize(5).startsWith("before", ("cage: pulling (0/6) " + slow).substring(0, 29));
            assertThat(screen.subList(2, 5)).anyMatch(line -> line.matches("fetching +[1-9]\\d% of 29\\dK .*"));
        });
        relay.release();

        eventually(() ->
                assertThat(output(tmux + "capture-pane -pS -").strip()).isEqualTo("before\nentry default\nafter"));
    }

    @Test
    public void ctrlCStopsThePullAndTheScriptAndItCanBeRepeated() throws Exception {
        assumeProgram("script");
        Typed terminal = closing(
                Typed.onTerminal(scratch, OWN_FOLDERS + "exec bash -c 'cage run --image " + slow + "; echo went on'"));
        terminal.expect("fetching");

        terminal.type("\003");

        Result result = terminal.end();
        assertThat(result.status()).isEqualTo(130);
        assertThat(result.stdout()).doesNotContain("entry", "went on", "interrupted");
        assertThat(output("cage cache --json")).isEqualTo("[]\n");
        relay.release();
        assertThat(output("cage run --image " + slow)).isEqualTo("entry default\n");
    }

    @Test
    public void sigtermStopsAPullThatIsSilentWithoutATerminal() throws Exception {
        Typed cage = closing(Typed.start(scratch, OWN_FOLDERS + "exec cage pull " + slow));
        relay.awaitStall();

        cage.signal("TERM");

        assertThat(cage.end()).isEqualTo(new Result(143, "", ""));
    }

    @Test
    public void ctrlCInGogoStopsThePullAndTheSessionGoesOn() throws Exception {
        assumeProgram("script");
        Typed shell = closing(Typed.onTerminal(scratch, OWN_FOLDERS + "exec cage shell"));
        shell.expect("cage> ");
        shell.type("pull " + slow + "\r");
        shell.expect("fetching");

        shell.type("\003");
        shell.expect("cage> ");

        relay.release();
        shell.type("pull " + slow + "\r");
        shell.expect("DIGEST");
        shell.expect("cage> ");
        shell.type("run --image 127\t completed\r");
        shell.expect("entry completed");
    }
}
