package cage.itest.contract.commands;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.NoSuchSandboxException;
import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import cage.itest.harness.ContractBase;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.Test;

/** {@code cage run} as a whole process: streams, statuses and files. */
public class CageCommandRunContract extends ContractBase {
    @Test
    public void theStreamsAndTheStatusPassThroughWithNothingAdded() throws Exception {
        Result result = Typed.run(scratch, "printf in | cage run -- sh -c 'cat; echo $$; printf err >&2; exit 7'");

        assertThat(result.stdout()).matches(Run.isLandlock() ? "in\\d+\n" : "in2\n");
        assertThat(result).isEqualTo(new Result(7, result.stdout(), "err"));
    }

    @Test
    public void eachEndHasItsStatusAndCagesOwnAreExplained() throws Exception {
        assertThat(Typed.run(scratch, "cage run sh -c 'kill -9 $$'")).isEqualTo(new Result(137, "", ""));
        assertFails("cage run --timeout 100ms sleep 30", 124, "--timeout 100ms");
        assertFails("cage run --chdir /gone -- pwd", 125, "/gone");
        assertFails("cage run /etc/passwd", 126, "/etc/passwd");
        assertFails("cage run absent-program", 127, "absent-program");
    }

    @Test
    public void everyWayToAskForHelpGetsIt() throws Exception {
        assertThat(Typed.output(scratch, "cage help --help")).startsWith("Usage: cage COMMAND");
        assertThat(Typed.output(scratch, "cage -h run")).contains("--timeout");
        assertThat(Typed.output(scratch, "cage --version")).matches("cage \\d.*\n");
        assertFails("cage help walk", 125, "unknown command \"walk\"");
    }

    @Test
    public void textArrivesExactlyInTheCLocale() throws Exception {
        String file = Run.isLandlock() ? scratch + "/żółw/é" : "/f";
        String line = "mkdir żółw && cd żółw && echo 猫 > é && LC_ALL=C K=żółw cage run --ro é:" + file + " --keep-env K"
                + " --keep-env LC_ALL --env V=猫 sh -c 'echo \"$K $V $LC_ALL $0 $1 $2\"; cat " + file + "' ż @é '\"q\"'";

        assertThat(Typed.output(scratch, line)).isEqualTo("żółw 猫 C ż @é \"q\"\n猫\n");
    }

    @Test
    @NeedsNamespaces("a copy-on-write folder is a mount")
    public void changesAreReportedAndAppliedAfterSuccessAlone() throws Exception {
        Path work = Files.createDirectory(scratch.resolve("work"));
        String run = "cage run --cow work:/w --apply --report r.json sh -c ";

        assertThat(Typed.run(scratch, run + "'touch /w/failed; exit 3'").status())
                .isEqualTo(3);
        assertThat(scratch.resolve("r.json")).content().contains("\"exitCode\": 3", "\"/w/failed\"", "\"added\"");
        Typed.output(scratch, run + "'touch /w/passed'");

        assertThat(work.toFile().list()).containsExactly("passed");
    }

    @Test
    public void aBindWithoutATargetKeepsItsNameAndTheReportHasTheIsolation() throws Exception {
        Files.writeString(scratch.resolve("in"), "text");
        Path out = handOver(Files.createDirectory(scratch.resolve("out")));

        Typed.output(scratch, "cage run --ro in --rw out --report r.json cp $PWD/in $PWD/out");

        assertThat(out.resolve("in")).hasContent("text");
        assertThat(scratch.resolve("r.json")).content().contains("\"isolation\": \"" + Run.isolation() + "\"");
    }

    @Test
    public void aDetachedSandboxCanBeListedEnteredAndKilled() throws Exception {
        String name = uniqueName();
        closing(() -> Typed.run(scratch, "cage kill " + name));
        String command = "sh -c 'echo out; echo err >&2; exec sleep 60'";

        assertThat(Typed.output(
                        scratch, "cage run --detach --output log --hostname box --name " + name + " " + command))
                .isEqualTo(name + "\n");

        eventually(() -> assertThat(scratch.resolve("log")).hasContent("out\nerr"));
        assertThat(Typed.output(scratch, "cage ps"))
                .containsPattern(name + " +\\d+ +running .* " + backend + " +sh -c");
        assertThat(Typed.output(scratch, "cage inspect " + name)).containsPattern("\nisolation +" + Run.isolation());
        assertThat(Typed.run(scratch, "cage exec " + name + " -- sh -c 'uname -n; exit 4'"))
                .isEqualTo(new Result(4, "box\n", ""));
        assertThat(Typed.run(scratch, "cage exec --max-output 4 " + name + " yes"))
                .isEqualTo(new Result(137, "y\ny\n", "cage: the command was ended by its limit --max-output\n"));
        Typed.output(scratch, "cage kill " + name);
        assertThatThrownBy(() -> launcher.directory().inspect(name)).isInstanceOf(NoSuchSandboxException.class);
    }

    private void assertFails(String line, int status, String cause) throws Exception {
        Result result = Typed.run(scratch, line);

        assertThat(result.status()).as(line).isEqualTo(status);
        assertThat(result.stderr()).startsWith("cage: ").contains(cause).hasLineCount(1);
        assertThat(result.stdout()).isEmpty();
    }
}
