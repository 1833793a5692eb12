package cage.itest.contract.copyonwrite;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.cli.Typed;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import java.nio.file.Files;
import org.junit.Test;

/** Workspaces through lines that a user types in the host's folder. */
@NeedsNamespaces("Landlock isolation refuses copy-on-write")
public class WorkspaceCommandContract extends CopyOnWriteBase {
    private static final String WORKSPACE = "--cow .:/w --chdir /w --keep-changes fix";
    private static final String DESCRIBE =
            "(find . -printf \"%p %y %l\\n\"; find . -type f -perm -100; find . -type f -exec cksum {} +) | LC_ALL=C sort";

    private final String agent = uniqueName();

    @Test
    public void aRunningSandboxIsListedCheckpointedAndRolledBack() throws Exception {
        startAgent();
        output(step(EDIT) + "; cage changes fix --checkpoint 'a good one'; " + step("rm -r new; echo x >d/c"));

        assertThat(output("cage changes"))
                .matches("NAME +SIZE +AGE +SANDBOX +FOLDERS\nfix +\\S+ +\\d\\S+ +" + agent + " +" + host + "\n");
        assertThat(output("cage changes fix --since 'a good one' d")).matches("KIND.*\nmodified +file +- +/w/d/c\n");
        assertThat(output("cage changes fix --rollback 'a good one'; " + step("cat d/c new/n")))
                .isEqualTo("c\nN\n");
        assertThat(failure("cage changes fix --apply")).contains(agent);
        assertUntouched();

        assertThat(output("cage kill " + agent + "; cage changes --json")).contains("\"sandbox\": null");
        assertThat(output("cage changes fix --apply; cage changes --quiet")).isEmpty();
        assertEdited();
    }

    @Test
    public void aFailedCommandsWorkStaysAndTheNextRunAppliesItAll() throws Exception {
        String run = "cage run " + WORKSPACE + " --apply --report ../report.json ";
        assertThat(type(run + "sh -c '" + EDIT + "; exit 3'")).isEqualTo(new Typed.Result(3, "", ""));
        assertUntouched();

        output(run + "cp new/n d/copy");

        assertThat(scratch.resolve("report.json")).content().contains("\"/w/b\"", "\"/w/d/copy\"");
        assertEdited();
        assertThat(host.resolve("d/copy")).hasContent("N");
    }

    @Test
    public void aFullStoreRefusesAWorkspaceButNoApply() throws Exception {
        String full = "CAGE_JAVA_OPTS=\"$CAGE_JAVA_OPTS -Dcage.store.size=1\" cage run ";
        String apply = full + "--cow .:/w --chdir /w --apply --name " + agent;

        assertThat(failure(apply + " ln -s /root risky")).contains("kept: review them with cage changes " + agent);
        assertThat(failure(full + WORKSPACE + " true")).contains("cage.store.size");
        output(apply + " true; " + apply + " sh -ec '" + EDIT + "'");

        assertEdited();
        assertThat(output("cage changes --quiet")).isEqualTo(agent + "\n");
    }

    @Test
    public void checkpointsAreDiscardedWithoutTheChanges() throws Exception {
        output("cage run " + WORKSPACE + " rm a; cage changes fix --checkpoint z; cage changes fix --checkpoint 007");

        assertThat(output("cage changes fix --checkpoints")).isEqualTo("z\n007\n");
        assertThat(failure("cage changes fix --rollback typo")).contains("typo");
        assertThat(output("cage changes fix --discard --checkpoints; cage changes fix --checkpoints --json"))
                .isEqualTo("[]\n");
        assertThat(output("cage changes fix")).contains("/w/a");
        assertThat(output("cage changes fix --discard; cage changes --quiet")).isEmpty();
    }

    @Test
    public void gitApplyLeadsFromTheHostToACheckpointAndOnToThePresent() throws Exception {
        needs("git");
        onHost("seq 99 >long; echo k >k; ln -s a m; cp -a . ../copy");
        startAgent();
        output(step(EDIT + "; seq 999 | gzip >bin; cp bin gone; ln -s a l; echo x >x; chmod +x k")
                + "; cage changes fix --checkpoint one; cage changes fix --diff >../first; "
                + step("echo again >b; sed -i 50d long; seq 9 | gzip >>bin; rm -r gone d m; echo d >d; echo m >m;"
                        + " ln -sf b l; chmod +x x; chmod -x k; rm new/n; ln -s ../a new/n; seq 1300000 >large")
                + "; cage changes fix --since one --diff >../second");

        assertThat(onHost("cd ../copy; git apply ../first; git apply ../second; " + DESCRIBE))
                .isEqualTo(output(step(DESCRIBE)));
    }

    @Test
    public void gitApplyTakesTheWorkOfAnAgentThatCommits() throws Exception {
        needs("git");
        onHost("git init -q; git add .");
        output("cage run " + WORKSPACE + " sh -ec '" + EDIT + "; git add .; echo planted >.git/hooks/post-merge;"
                + " git -c user.name=a -c user.email=a@example.org commit -qm edit'");

        assertThat(output("cage changes fix --diff | tee ../patch")).contains("\n# +planted\n");
        onHost("git apply ../patch; test ! -e .git/hooks/post-merge; rm -rf .git");
        assertEdited();
    }

    @Test
    public void aHugeFileWithHolesIsNamedAndNotRead() throws Exception {
        needs("git");
        output("cage run " + WORKSPACE + " sh -ec 'truncate -s 1T 0huge; echo A >a'");

        assertThat(failure("cage changes fix --diff >../patch")).contains("lacks /w/0huge: name the paths");
        assertThat(scratch.resolve("patch")).content().contains("\n+A\n");
        assertThat(onHost("git apply ../patch || true")).contains("0huge");
        assertUntouched();
    }

    @Test
    public void gogoRollsBackToALabelThatItListed() throws Exception {
        String run = "cage:run " + WORKSPACE;
        Files.writeString(
                scratch.resolve("script"),
                run + " rm a; cage:changes fix --checkpoint 007; " + run + " rm b\n"
                        + "each (cage:changes fix --since 007) { echo ($it kind) ($it path) }\n"
                        + "each (cage:changes fix --checkpoints) { cage:changes fix --rollback $it }\n"
                        + "r = (" + run + " true); each ($r changes) { echo left: ($it path) }\n");

        assertThat(output("cage shell <../script"))
                .startsWith("removed /w/b\n")
                .contains("left: /w/a\n")
                .doesNotContain("left: /w/b");
    }

    @Test
    public void bashAndGogoCompleteSetsAndLabels() throws Exception {
        assumeProgram("script");
        output("cage run " + WORKSPACE + " rm a; cage changes fix --checkpoint 'good $(rm b)'");
        String complete = "bash -c '. " + Run.distribution() + "/share/bash-completion/completions/cage;"
                + " COMP_WORDS=(cage \"$@\"); COMP_CWORD=$#; _cage cage \"${!#}\"; echo \"${COMPREPLY[@]}\"' - ";

        assertThat(output(complete + "changes f; " + complete + "changes fix --rollback g"))
                .isEqualTo("fix\ngood\\ \\$\\(rm\\ b\\)\n");

        output("cage changes fix --checkpoint later; cage run " + WORKSPACE + " rm d/c");
        Typed shell = closing(Typed.onTerminal(scratch, inThisStore("exec cage shell")));
        shell.expect("cage> ");
        shell.type("changes f\t--since la\t\r");
        shell.expect("/w/d/c");
        assertUntouched();
    }

    private void startAgent() throws Exception {
        closing(() -> type("cage kill " + agent));
        output("cage run --detach --idle --name " + agent + " " + WORKSPACE);
    }

    private String step(String script) {
        return "cage exec " + agent + " sh -ec '" + script + "'";
    }

    private String output(String line) throws Exception {
        return Typed.output(host, inThisStore(line));
    }

    private String failure(String line) throws Exception {
        Typed.Result result = type(line);
        assertThat(result.status()).as(result.toString()).isEqualTo(125);
        return result.stderr();
    }

    private Typed.Result type(String line) throws Exception {
        return Typed.run(host, inThisStore(line));
    }

    private String inThisStore(String line) {
        return "set -e; CAGE_JAVA_OPTS=\"$CAGE_JAVA_OPTS -D" + LAYERS_PROPERTY + "=" + layers + "\"; " + line;
    }
}
