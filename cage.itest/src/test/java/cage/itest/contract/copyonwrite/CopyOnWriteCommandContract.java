package cage.itest.contract.copyonwrite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.OutputFiles;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.Test;

/** Copy-on-write folders through {@code cage run} and {@code cage:run}. */
@NeedsNamespaces("Landlock isolation refuses copy-on-write")
public class CopyOnWriteCommandContract extends CopyOnWriteBase {
    private final String name = "cow-" + UUID.randomUUID();

    @Test
    public void theReportListsTheChangesAndOnlyExitZeroAppliesThem() throws Exception {
        Path report = scratch.resolve("report.json");
        finish(run(EDIT + "; exit 3", "--apply", "--report", report.toString()), 3);
        assertThat(Files.readString(report).replaceAll("\\s", ""))
                .contains("{\"path\":\"/w/a\",\"kind\":\"modified\",", "{\"path\":\"/w/b\",\"kind\":\"removed\",");
        assertUntouched();

        assertThat(finish(run(EDIT), 0)).isEmpty();
        assertUntouched();

        assertThat(finish(run(EDIT, "--apply"), 0)).isEmpty();
        assertEdited();
        assertThat(layers).isEmptyDirectory();
    }

    @Test
    public void namesThatAreNotTextStayApartInTheReport() throws Exception {
        Path report = scratch.resolve("report.json");
        finish(run("touch \"$(printf '\\376')\" \"$(printf '\\377')\"", "--report", report.toString()), 0);

        assertThat(Files.readString(report)).contains("/w/\\udcfe", "/w/\\udcff");
    }

    @Test
    public void andCanBeChosenAsTheyAreListed() throws Exception {
        finish(run("touch \"$(printf '\\376')\" \"$(printf '\\377')\"", "--keep-changes", name), 0);

        changes(0, name, "--discard", "/w/\\udcfe");

        assertThat(changes(0, name)).contains("/w/\\udcff").doesNotContain("/w/\\udcfe");
    }

    @Test
    public void aConflictKeepsTheWorkAndSaysHowToGoOn() throws Exception {
        Process cage = run("echo up; read go || true; " + EDIT, "--apply", "--name", name);
        assertThat(cage.getInputStream().readNBytes(3)).asString(UTF_8).isEqualTo("up\n");
        Files.writeString(host.resolve("b"), "host\n");

        assertThat(finish(cage, 125)).contains("also changed /w/b", "cage changes " + name + " --diff");
        assertUntouched();
        assertThat(changes(0))
                .containsPattern("NAME +SIZE +AGE +SANDBOX +FOLDERS\n" + name + " +\\S+ +\\d+\\S+ +- +" + host);
        assertThat(changes(0, name, "new"))
                .containsPattern("added +file +- +/w/new/n")
                .doesNotContain("/w/a");

        assertThat(changes(0, name, "--conflicts")).matches("KIND.*\nremoved +file +- +/w/b\n");
        changes(125, name, "--conflicts", "--apply");
        changes(0, name, "--discard", "--conflicts");
        changes(0, name, "--discard", "--conflicts"); // none are left
        changes(0, name, "--apply");
        assertThat(host.resolve("b")).hasContent("host");
        assertThat(host.resolve("new/n")).hasContent("N");
        assertThat(changes(0, "--json")).isEqualTo("[]\n");
        assertThat(changes(1, name)).contains("no changes are kept as " + name);
    }

    @Test
    public void riskyChangesWaitForTrust() throws Exception {
        String script = EDIT + "; mkdir -p .git/hooks; echo x >.git/hooks/pre-commit; ln -s /root/.ssh l";
        assertThat(finish(run(script, "--apply", "--name", name), 125))
                .contains("/w/.git/hooks/pre-commit (git-hook), /w/l (outside-link)", "--apply --trust");
        assertUntouched();
        assertThat(changes(0, name, "--json", "l").replaceAll("\\s", ""))
                .contains("\"type\":\"link\",\"linkTarget\":\"/root/.ssh\",\"risk\":\"outside-link\"");

        changes(0, name, "--apply", "a", "b", "./new/");
        assertEdited();
        assertThat(changes(125, name, "--apply", "typo")).contains("no change is at or beneath");
        changes(125, name, "--apply", ".git");
        changes(0, name, "--apply", "--trust", ".git");
        changes(0, name, "--discard");

        assertThat(host.toFile().list()).containsExactlyInAnyOrder(".git", "a", "d", "new");
        assertThat(layers).isEmptyDirectory();
    }

    @Test
    public void gitApplyTakesTheDiff() throws Exception {
        needs("git");
        onHost(
                "seq 99 >long; printf x >bare; : >empty; : >fill; echo x >drain; ln -s a l; ln -s a m; echo x >x; echo x >k;"
                        + " head -c 999 /dev/urandom | tee bin >oldbin; printf '\\0' | tee -a bin >>oldbin; printf 'a\\r\\n' >crlf;"
                        + " seq 30000 >unlike; cp -a . ../copy");
        String script = EDIT
                + "; sed -i '1i first\n50d;$a last' long; printf 'x\\ny' >bare; rm empty oldbin; : >made; : >drain;"
                + " echo x >fill; ln -sf d/c l; rm m k; echo x >m; ln -s a k; chmod +x x; seq 9999 | gzip >>bin; rm -r d; echo x >d;"
                + " printf 'b\\r\\n' >>crlf; seq 40000 70000 >unlike; echo '-- x' >\"$(printf 'a \"b\\n\\377')\"; ln -s /root risky";
        finish(run(script, "--apply", "--name", name), 125);

        Process diff = cage(List.of("changes", name, "--diff"));
        Files.copy(diff.getInputStream(), scratch.resolve("patch"));
        assertThat(diff.waitFor()).isZero();
        changes(0, name, "--apply", "--trust");

        String describe =
                "(find . -printf '%p %y %l\\n'; find . -type f -perm -100; find . -type f -exec cksum {} +) | LC_ALL=C sort";
        assertThat(onHost("cd ../copy; git apply --whitespace=nowarn ../patch; " + describe))
                .isEqualTo(onHost(describe));
    }

    @Test
    public void theSizeLimitIsNamedAndNothingIsApplied() throws Exception {
        Process cage = run(EDIT + "; head -c 8M /dev/zero >f; sleep 50", "--apply", "--cow-size", "1M");

        assertThat(finish(cage, 137)).contains("--cow-size 1M");
        assertUntouched();
    }

    @Test
    public void aKillDuringTheApplyLosesNothingAndItCanBeFinished() throws Exception {
        Path last = manyFiles();
        Process cage = run("mv old new", "--apply", "--name", name);
        while (Files.exists(last) && cage.isAlive()) {
            Thread.sleep(1);
        }
        cage.destroyForcibly().waitFor();
        assertThat(OutputFiles.read(host.resolve("new"), 1 << 20)).hasSize(MANY);

        finish(run("true"), 0);
        if (changes(0).contains(name)) {
            changes(0, name, "--apply");
        }
        assertThat(host.toFile().list()).containsExactlyInAnyOrder("a", "b", "d", "new");
        assertThat(layers).isEmptyDirectory();
    }

    @Test
    public void gogoFindsKeptChanges() throws Exception {
        finish(run(EDIT + "; ln -s /root l", "--apply", "--name", name), 125);
        String script = "each (cage:changes) { cage:changes $it --discard l; cage:changes $it --apply }";

        finish(cage(List.of("shell", "-c", script)), 0);
        assertEdited();
    }

    @Test
    public void gogoListsAndApplies() throws Exception {
        String run =
                "cage:run --backend " + backend + " --cow '" + host + ":/w' --chdir /w --apply sh -ec '" + EDIT + "'";
        Process shell =
                cage(List.of("shell", "-c", "r = (" + run + "); each ($r changes) { echo ($it kind) ($it path) }"));

        assertThat(finish(shell, 0)).contains("modified /w/a", "removed /w/b", "added /w/new/n");
        assertEdited();
        assertThat(layers).isEmptyDirectory();
    }

    private Process run(String script, String... options) throws Exception {
        List<String> words =
                new ArrayList<>(List.of("run", "--backend", backend, "--cow", host + ":/w", "--chdir", "/w"));
        words.addAll(List.of(options));
        words.addAll(List.of("sh", "-ec", script));
        return cage(words);
    }

    private String changes(int status, String... words) throws Exception {
        return finish(cage(Stream.concat(Stream.of("changes"), Stream.of(words)).toList()), status);
    }

    private Process cage(List<String> words) throws Exception {
        ProcessBuilder builder = new ProcessBuilder(Run.cageCommand().toString()).redirectErrorStream(true);
        builder.command().addAll(words);
        builder.environment().put("CAGE_JAVA_OPTS", "-D" + LAYERS_PROPERTY + "=" + layers);
        return spawn(builder);
    }

    private static String finish(Process process, int status) throws Exception {
        process.getOutputStream().close();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isEqualTo(status);
        return output;
    }
}
