package cage.itest.contract;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.harness.ChildJvm;
import cage.itest.harness.TimeLimit;
import cage.itest.model.Caller;
import cage.itest.model.ModelBase;
import java.time.Duration;
import java.util.List;
import org.junit.Test;

/** Outside OSGi nobody closes a backend, so an idle one holds nothing. */
public class RedeploymentContract extends ModelBase {
    private static final Duration TIME_TO_REST = Duration.ofSeconds(25);

    @Test
    @TimeLimit(seconds = 60)
    public void aDiscardedClassLoaderLeavesNothingAndIsCollected() throws Exception {
        Caller host = host();

        assertThat(host.ask("launch")).isEqualTo("ran");
        assertThat(host.ask("residue")).contains("cage-" + backend + "-janitor");
        host.ask("discard");
        assertThat(host.ask("list")).isEqualTo("true");
        host.ask("discard");

        eventually(TIME_TO_REST, () -> assertThat(host.ask("residue")).isEqualTo("[]"));
    }

    @Test
    @TimeLimit(seconds = 60)
    public void aBackendThatHasRestedLaunchesAgain() throws Exception {
        Caller host = host();
        assertThat(host.ask("launch")).isEqualTo("ran");

        eventually(TIME_TO_REST, () -> assertThat(host.ask("residue")).isEqualTo("[]"));

        assertThat(host.ask("launch")).isEqualTo("ran");
        assertThat(host.ask("residue")).contains("cage-" + backend + "-janitor", "cage-" + backend + "-pools");
    }

    private Caller host() throws Exception {
        // A soft reference, as in JNR's caches, is no leak, but would outlast the test.
        return callerOf(List.of(), ChildJvm.command(List.of("-XX:SoftRefLRUPolicyMSPerMB=0"), RedeployingHost.class));
    }
}
