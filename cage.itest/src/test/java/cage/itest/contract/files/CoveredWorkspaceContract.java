package cage.itest.contract.files;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.ChangeStore;
import cage.api.Changes;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.NeedsNamespaces;
import java.util.List;
import javax.inject.Inject;
import org.junit.Test;

/** Hidden and protected paths in a workspace, whose layer is not empty at the start and changes with a rollback. */
@NeedsNamespaces("Landlock isolation refuses hide and protect")
public class CoveredWorkspaceContract extends CoveredPathsBase {
    private static final String PROBE =
            "cat .env conf/keys/id; touch .git/hooks/h new/token/t; mv conf c; mv new n; mv .git g; echo done";

    @Inject
    private ChangeStore store;

    private SandboxPolicy.Builder covered(String workspace) {
        return copyOnWrite()
                .keepChanges(workspace)
                .hide(".env")
                .hide("conf/keys/id")
                .hide("new/token")
                .protect(".git/hooks");
    }

    @Test
    public void theyHoldInALaterSandboxAndAcrossARollback() throws Exception {
        String workspace = uniqueName();
        step(covered(workspace), "echo 1 >new/first");
        SandboxProcess sandbox = closing(launcher.open(covered(workspace).build()));
        try (Changes changes = store.open(workspace)) {
            changes.checkpoint("before");
            sandbox.run(sh("rm -rf conf new .git; echo 2 >conf/keys/beside").build());
            changes.rollback("before");

            assertThat(sandbox.run(sh(PROBE + "; cat new/first conf/plain").build())
                            .stdoutText())
                    .isEqualTo("done\n1\nplain\n");
            assertThat(changes.list()).map(Object::toString).containsExactly("added /w/new", "added /w/new/first");
        }
    }

    @Test
    public void aRollbackToBeforeTheFirstWriteBesideThemKeepsThemToo() throws Exception {
        String workspace = uniqueName();
        SandboxProcess sandbox = closing(launcher.open(covered(workspace).build()));
        try (Changes changes = store.open(workspace)) {
            changes.checkpoint("empty");
            sandbox.run(sh("touch new/beside conf/keys/beside .git/beside").build());
            changes.rollback("empty");

            assertThat(sandbox.run(sh(PROBE).build()).stdoutText()).isEqualTo("done\n");
            assertThat(changes.list()).isEmpty();
        }
    }

    @Test
    public void whatAnEarlierSandboxWroteThereIsCovered() throws Exception {
        String workspace = uniqueName();
        step(
                copyOnWrite().keepChanges(workspace),
                "ln -sf conf/plain .env; rm -r conf/keys; mkdir conf/keys new; echo own | tee conf/keys/id >new/token");

        assertThat(step(covered(workspace), "cat new/token; " + PROBE)).isEqualTo("done\n");
    }

    @Test
    public void oneThatHasMovedThemAsideIsRefused() throws Exception {
        List<String> scripts = List.of(
                "rm .env",
                "mv conf c; ln -s c conf",
                "rm -r conf; mkdir conf",
                "mv .git/hooks h; ln -s ../h .git/hooks",
                "touch new");
        for (String script : scripts) {
            String workspace = uniqueName();
            step(copyOnWrite().keepChanges(workspace), script);

            assertThat(refusal(covered(workspace).build(), sh(":")))
                    .as(script)
                    .hasMessageContainingAll("was removed or replaced", "the workspace " + workspace);
        }
    }

    private String step(SandboxPolicy.Builder policy, String script) throws Exception {
        RunResult result = run(policy.build(), script);
        result.changes().orElseThrow().close();
        assertThat(result.outcome().succeeded()).as(result.stderrText()).isTrue();
        return result.stdoutText();
    }
}
