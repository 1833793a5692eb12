package cage.itest.contract.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.Test;

/** {@code cage doctor} with a command, as it is typed. */
public class DoctorCommandContract extends ModelBase {
    private static final String FILE = "rw-r--r--";

    @Test
    public void thePrintedOptionsAndProfileWorkWhateverTheNamesHold() throws Exception {
        String name = "a b'\"\\:$(touch planted)\n\033[8m#";
        write(name + "/text", "found\n", FILE);
        write(
                "read",
                "cat \"" + scratch + "\"/\"$(printf 'a b\\047\\042\\134:$(touch planted)\\n\\033[8m#')\"/text\n",
                FILE);
        String command = " -- sh < read";

        Result doctor = Typed.run(scratch, "cage doctor" + command + " > report; tr -d -c '\\033' < report | wc -c");
        List<String> report = Files.readAllLines(scratch.resolve("report"));
        write("again", "cage run " + after(report, "add these options:") + command, FILE);
        write("job.toml", after(report, "lines of a profile:"), FILE);

        assertThat(doctor.stdout()).as("escapes in the report").isEqualTo("0\n");
        assertThat(doctor.stderr()).startsWith("| cat: ");
        assertThat(Typed.output(scratch, "bash again; cage run --profile job.toml" + command))
                .isEqualTo("found\nfound\n");
        assertThat(scratch.resolve("planted")).doesNotExist();
    }

    @Test
    public void theCallersFolderAndSearchPathAreSuggestedAndTheHomeIsNot() throws Exception {
        write("home/.config/tool.ini", "token=planted", FILE);
        write("project/in/text", "found\n", FILE);
        write("tool/bin/own-cat", "#!/bin/sh\ncat \"$@\"\n", "rwxr-xr-x");
        String caller = "export HOME=$PWD/home PATH=$PATH:$PWD/tool/bin; cd project; ";
        String command = " sh -c 'cat ~/.config/tool.ini 2>/dev/null; test -e in/text; own-cat in/text'";

        Result doctor = Typed.run(scratch, caller + "cage doctor" + command);
        String options = after(doctor.stdout().lines().toList(), "add these options:");

        assertThat(doctor.status()).isEqualTo(1);
        assertThat(doctor.stdout())
                .contains((Run.isLandlock() ? "cannot enforce" : "warning:") + " --ro " + scratch
                        + "/home/.config/tool.ini:/home/sandbox/.config/tool.ini"
                        + (Run.isLandlock() ? ", which needs namespaces\n      warning: that" : "")
                        + " hands over your own settings");
        assertThat(options).doesNotContain("tool.ini");
        assertThat(Typed.output(scratch, caller + "cage run " + options + command))
                .isEqualTo("found\n");
    }

    @Test
    @NeedsNamespaces("only namespaces work on a host that denies ptrace")
    public void jsonIsAllThatIsOnStdoutAndAHostWithoutPtraceSaysWhatItMissed() throws Exception {
        Result doctor = Typed.run(
                scratch,
                Probes.compile("refusing")
                        + " ptrace cage doctor --json --max-output 8 printf '\\033[8mforged report'");

        assertThat(doctor.status()).isEqualTo(1);
        assertThat(doctor.stderr()).isEqualTo("| \\x1b[8mforg\n");
        assertThat(doctor.stdout())
                .startsWith("{")
                .endsWith("}\n")
                .contains("denies ptrace", "\"--max-output\",")
                .doesNotContain("forg");
    }

    @Test
    public void aCommandThatHangsIsStoppedByCtrlCAndGetsItsReport() throws Exception {
        write("text", "", FILE);
        Typed typed =
                closing(Typed.onTerminal(scratch, "exec cage doctor sh -c 'cat text; echo waiting; exec sleep 60'"));
        typed.expect("| waiting");

        typed.type("\003");

        typed.expect("--chdir " + scratch);
        assertThat(typed.end().status()).isEqualTo(1);
    }

    @Test
    public void gogoGetsTheReportAsAValueAndAsText() throws Exception {
        write("text", "", FILE);
        write(
                "script",
                "r = (doctor cat %1$s/text); echo ($r options)\ndoctor cat %1$s/text | grep 'ro = '\n"
                        .formatted(scratch),
                FILE);

        assertThat(Typed.run(scratch, "cage shell < script").stdout())
                .contains("--ro", "ro = [\"" + scratch + "/text\"]");
    }

    /** The scratch folder will not do, since the way to a bind in /tmp is the sandbox's own. */
    @Test
    public void underLandlockAFolderOnTheWayToABindIsFoundForListingAndForWriting() throws Exception {
        String script = """
                mount -t tmpfs none /mnt; mkdir -p /mnt/job/data; touch /mnt/job/data/f; chmod -R a+w /mnt/job
                "$@" ls /mnt/job/data >list || "$@" touch /mnt/job/data/new >write || true
                """;
        List<String> command = new ArrayList<>(unshared(script));
        command.addAll(List.of(Run.cageCommand().toString(), "doctor", "--backend", backend));
        command.addAll(List.of("--isolation", "landlock", "--ro", "/mnt/job/data/f"));

        assertThat(spawn(new ProcessBuilder(command)).waitFor()).isZero();

        assertThat(after(Files.readAllLines(scratch.resolve("list")), "add these options:"))
                .isEqualTo("  --ro /mnt/job/data");
        assertThat(scratch.resolve("write"))
                .content()
                .contains("refused write /mnt/job/data/new", "cannot enforce --rw /mnt/job/data,");
    }

    static String after(List<String> report, String heading) {
        int at = report.stream().map(line -> line.endsWith(heading)).toList().indexOf(true);
        assertThat(at).as("%s in %s", heading, report).isNotNegative();
        return report.get(at + 1);
    }
}
