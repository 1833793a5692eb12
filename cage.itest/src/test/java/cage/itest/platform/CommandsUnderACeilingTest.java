package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.Test;

/** The {@code cage} command and its shell, with a ceiling in a file. */
public class CommandsUnderACeilingTest extends ImageCommandsBase {
    private static final String BOUND = "export CAGE_JAVA_OPTS=\"$CAGE_JAVA_OPTS -Dcage.ceiling=$PWD/ceiling.toml\"; ";

    @Test
    public void onlyAnImageThatItGrantsIsFetched() throws Exception {
        ceiling("image = [\"" + registry.host() + "/other:*\"]");
        for (String command : List.of("pull ", "run --image ", "doctor --image ")) {
            Result refused = type(BOUND + "cage " + command + image);
            assertThat(refused.status()).isEqualTo(125);
            assertThat(refused.stderr()).contains("ceiling.toml", "line 1").hasLineCount(1);
        }
        ceiling("image = [\"" + image + "\"]", "pull = \"never\"");
        assertThat(type(BOUND + "cage run --image " + image).status()).isEqualTo(125);
        assertThat(output("cage cache --quiet")).isEmpty();

        ceiling("image = [\"" + image + "\"]");
        assertThat(output(BOUND + "cage pull " + image)).contains(image);
    }

    @Test
    public void theDoctorAndTheMessagesGiveItsValuesAndEventsShowOnlyOnRequest() throws Exception {
        ceiling("timeout = \"300ms\"", "[env]", "TOKEN = \"secret\"");

        assertThat(output(BOUND + "cage doctor"))
                .containsPattern(
                        "\n\nceiling /.*/ceiling.toml\n  line 1  timeout  300ms\n  line 3  env      TOKEN=...\n$")
                .doesNotContain("secret");
        assertThat(type(BOUND + "cage run sleep 99"))
                .isEqualTo(new Result(124, "", "cage: the command was ended by its limit --timeout 300ms\n"));
        assertThat(type(BOUND + "CAGE_LOG=info cage run --name late --timeout 1m true")
                        .stderr())
                .containsPattern("events: .*late");
    }

    @Test
    public void anApplyNeedsTheGrantOfAWritableBind() throws Exception {
        Path file = Files.createDirectory(scratch.resolve("data")).resolve("file");
        String name = uniqueName();
        String run = BOUND + "cage run --cow data:/data %s -- touch /data/file";
        ceiling("cow = 'data'", "keep-changes = '*'");

        assertThat(type(run.formatted("--apply")).stderr()).contains("--apply writes to the host", "ceiling.toml");
        output(run.formatted("--keep-changes " + name));
        assertThat(type(BOUND + "cage changes --apply " + name).stderr()).contains("--apply writes to the host");
        assertThat(file).doesNotExist();

        ceiling("rw = 'data'");
        output(BOUND + "cage changes --apply " + name);
        assertThat(file).exists();
    }

    @Test
    public void ctrlCInGogoEndsTheWaitForATurn() throws Exception {
        assumeProgram("script");
        String name = uniqueName();
        ceiling("max-sandboxes = 1", "queue-size = 1", "queue-timeout = \"10m\"");
        Typed shell = closing(Typed.onTerminal(scratch, OWN_FOLDERS + BOUND + "exec cage shell"));
        closing(() -> type("cage kill " + name));
        shell.expect("cage> ");
        shell.type("run --detach --idle --name " + name + "\r");
        shell.expect(name + "\n");
        shell.expect("cage> ");

        // Of two launches one fills the queue, which the other then finds full.
        shell.type("run ls /absent | run ls /absent\r");
        shell.expect("queue-size");
        shell.type("\003");
        shell.expect("cage> ");

        shell.type("kill " + name + "; run expr 40 + 2; exit\r");
        assertThat(shell.end().stdout()).contains("42\n").doesNotContain("No such file", "interrupted");
    }

    private void ceiling(String... lines) throws IOException {
        Files.write(scratch.resolve("ceiling.toml"), List.of(lines));
    }
}
