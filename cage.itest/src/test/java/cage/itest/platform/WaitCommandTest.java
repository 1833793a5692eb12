package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import cage.itest.harness.PlatformBase;
import java.nio.file.Files;
import org.junit.Test;

/** Learning at a terminal how a sandbox ended, and finding it by its labels. */
public class WaitCommandTest extends PlatformBase {
    private final String name = uniqueName();

    @Test
    public void waitSaysWhatRunWouldHaveAlsoAfterTheEnd() throws Exception {
        Files.writeString(scratch.resolve("job.toml"), "timeout = \"100ms\"\nlabel = [\"" + name + "=a b\"]\n");
        Result run = type("cage run --profile job.toml sleep 99");
        output("cage run --detach --name %s --profile job.toml --label tier=1 sleep 99");

        assertThat(type("cage wait %s")).isEqualTo(run);
        Result report = type("cage wait --json %s");

        assertThat(run.status()).isEqualTo(124);
        assertThat(report).isEqualTo(new Result(124, report.stdout(), run.stderr()));
        assertThat(report.stdout()).contains("\"limit\": \"timeout\"");
        assertThat(output("cage ps --all --label '%s=a b' --label tier"))
                .hasLineCount(2)
                .containsPattern(name + " .* ended .*\\(limit: timeout\\) +'" + name + "=a b' tier=1 +sleep 99");
        assertThat(type("cage inspect %s").stderr()).contains("the last one on record ended", "(limit: timeout)");
    }

    @Test
    public void neitherItsTimeoutNorASignalReachesTheSandbox() throws Exception {
        output("cage run --detach --name %s sh -c 'until [ -e /tmp/go ]; do sleep 0.05; done; exit 7'");
        closing(() -> type("cage kill %s"));
        Typed stopped = closing(Typed.start(scratch, "exec cage wait " + name));
        Typed patient = closing(Typed.start(scratch, "exec cage wait " + name));

        assertThat(type("cage wait --json --timeout 200ms %s"))
                .isEqualTo(new Result(122, "", "cage: " + name + " still runs after a wait of 200ms\n"));
        stopped.signal("TERM");
        assertThat(stopped.end()).isEqualTo(new Result(143, "", ""));

        type("cage exec %s touch /tmp/go");
        assertThat(patient.end()).isEqualTo(new Result(7, "", ""));
    }

    private Result type(String line) throws Exception {
        return Typed.run(scratch, line.formatted(name));
    }

    private String output(String line) throws Exception {
        return Typed.output(scratch, line.formatted(name));
    }
}
