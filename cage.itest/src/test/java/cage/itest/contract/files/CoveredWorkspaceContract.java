package cage.itest.contract.files;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.itest.harness.NeedsNamespaces;
import java.util.List;
import org.junit.Test;

/** Hidden and protected paths in a workspace, whose layer is not empty at the start. */
@NeedsNamespaces("Landlock isolation refuses hide and protect")
public class CoveredWorkspaceContract extends CoveredPathsBase {
    private static final String PROBE =
            "cat .env conf/keys/id; touch .git/hooks/h new/token/t; mv conf c; mv new n; mv .git g; echo done";

    private SandboxPolicy.Builder covered(String workspace) {
        return copyOnWrite()
                .keepChanges(workspace)
                .hide(".env")
                .hide("conf/keys/id")
                .hide("new/token")
                .protect(".git/hooks");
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
