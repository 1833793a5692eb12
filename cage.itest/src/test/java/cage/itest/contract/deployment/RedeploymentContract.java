package cage.itest.contract.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.harness.ChildJvm;
import cage.itest.harness.Run;
import cage.itest.harness.TimeLimit;
import cage.itest.model.Caller;
import cage.itest.model.ModelBase;
import java.time.Duration;
import java.util.List;
import org.junit.Test;

/** Outside OSGi nobody closes a backend, so an idle one holds nothing. */
public class RedeploymentContract extends ModelBase {
    @Test
    @TimeLimit(seconds = 60)
    public void aDiscardedClassLoaderLeavesNothingAndIsCollected() throws Exception {
        Caller host = host(List.of());

        assertThat(host.ask("launch")).isEqualTo("ran");
        assertThat(host.ask("residue")).contains("cage-" + backend + "-janitor");
        assertThat(host.ask("discard")).isEqualTo("done");
        assertThat(host.ask("run")).isEqualTo("ran");
        assertThat(host.ask("discard")).isEqualTo("done");
        for (int i = 0; i < 2; i++) {
            assertThat(host.ask("filtered")).isEqualTo("ran");
            assertThat(host.ask("discard")).isEqualTo("done");
        }
        assertThat(host.ask("run")).isEqualTo("ran");
        assertThat(host.ask("diagnose-late")).isEqualTo("Diagnosis");
        assertThat(host.ask("list")).startsWith("[");
        assertThat(host.ask("discard")).isEqualTo("done");

        awaitNoResidue(host);
        assertThat(host.ask("late-loads")).isEqualTo("[]");
    }

    @Test
    @TimeLimit(seconds = 90)
    public void norDoesOneWhoseSandboxesEndAfterIt() throws Exception {
        assertAbandonedSandboxesLeaveNothing(host(List.of()));
    }

    @Test
    @TimeLimit(seconds = 90)
    public void norInAContainer() throws Exception {
        assertAbandonedSandboxesLeaveNothing(
                host(unshared("\"$@\"; exit", "--pid", "--fork", "--kill-child", "--mount-proc")));
    }

    @Test
    @TimeLimit(seconds = 60)
    public void aBackendThatHasRestedLaunchesAgain() throws Exception {
        Caller host = host(List.of());
        assertThat(host.ask("launch")).isEqualTo("ran");

        awaitNoResidue(host);

        assertThat(host.ask("launch")).isEqualTo("ran");
        assertThat(host.ask("residue")).contains("cage-" + backend + "-janitor", "cage-" + backend + "-pools");
    }

    private static void assertAbandonedSandboxesLeaveNothing(Caller host) throws Exception {
        for (String how : List.of("keep", "drop", "drop-tied", "drop-further", "drop-changes", "time-out", "detach")) {
            // Landlock isolation refuses copy-on-write.
            if (how.equals("drop-changes") && Run.isLandlock()) {
                continue;
            }
            assertThat(host.ask(how)).isEqualTo("abandoned");
            assertThat(host.ask("discard")).isEqualTo("done");
        }

        awaitNoResidue(host);
        assertThat(host.ask("late-loads")).isEqualTo("[]");
    }

    private static void awaitNoResidue(Caller host) throws InterruptedException {
        eventually(Duration.ofSeconds(30), () -> {
            Thread.sleep(250); // each question costs a full collection
            assertThat(host.ask("residue")).isEqualTo("[]");
        });
    }

    private Caller host(List<String> wrapper) throws Exception {
        // A soft reference, as in JNR's caches, is no leak, but would outlast the test.
        return callerOf(wrapper, ChildJvm.command(List.of("-XX:SoftRefLRUPolicyMSPerMB=0"), RedeployingHost.class));
    }
}
