package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.Isolation;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import cage.itest.harness.Probes;
import cage.itest.osgi.FrameworkBase;
import java.io.IOException;
import java.util.Hashtable;
import java.util.Map;
import org.junit.After;
import org.junit.Test;

/** The configuration that names the default isolation, and the services on a host that forbids namespaces. */
public class DefaultIsolationTest extends FrameworkBase {
    private static final Command TRUE = Command.of("true");

    @After
    public void awaitTheDefault() throws Exception {
        configurations.getConfiguration("cage", "?").delete();
        for (String backend : BACKENDS) {
            SandboxLauncher launcher = launcher(backend);
            eventually(
                    () -> assertThat(launcher.backend().diagnose().isolation()).contains(Isolation.namespaces()));
        }
    }

    @Test
    public void laterLaunchesAndPoolsFollowTheConfigurationUnlessTheirPolicyHasAnIsolation() throws Exception {
        SandboxProcess earlier = sleeper(launcher("helper"), TIED);
        SandboxPool pool = closing(launcher("helper").prepare(UNTIED, 1));
        SandboxPolicy own =
                SandboxPolicy.builder().isolation(Isolation.namespaces()).build();

        configure("landlock");

        for (String backend : BACKENDS) {
            SandboxLauncher launcher = launcher(backend);
            eventually(() -> assertThat(isolationOf(launcher, UNTIED)).isEqualTo(Isolation.landlock()));
            assertThat(isolationOf(launcher, own)).isEqualTo(Isolation.namespaces());
        }
        assertThat(pool.run(TRUE).outcome().isolation()).isEqualTo(Isolation.landlock());
        earlier.terminate();
        assertThat(earlier.await().signal()).hasValue(15);
        assertThat(earlier.await().isolation()).isEqualTo(Isolation.namespaces());
    }

    @Test
    public void aBadValueFailsLaunchesFromTheStartUntilItIsCorrected() throws Exception {
        backendBundle("helper").stop();
        configure("landlocked");
        backendBundle("helper").start();
        SandboxLauncher launcher = launcher("helper");

        assertThatThrownBy(() -> launcher.run(UNTIED, TRUE))
                .hasMessageContainingAll("cage.isolation of the configuration cage", "\"landlocked\"");

        configure("auto");
        eventually(() -> assertThat(launcher.backend().diagnose().usable()).isTrue());
        assertThat(isolationOf(launcher, UNTIED)).isEqualTo(Isolation.namespaces());
    }

    @Test
    public void whereOnlyLandlockWorksTheLauncherIsThereAndADefaultLaunchFailsWithTheRemedy() throws Exception {
        String script = "echo ((run --isolation auto true) isolation); echo ((run --isolation auto true) isolation);"
                + " run --isolation landlock echo named; run echo never";

        Result result = Typed.run(
                scratch, "CAGE_LOG=info " + Probes.compile("refusing") + " namespaces cage shell -c '" + script + "'");

        assertThat(result.stdout()).isEqualTo("landlock\nlandlock\nnamed\n");
        assertThat(result.status()).isEqualTo(125);
        assertThat(result.stderr())
                .contains("The backend helper does not work on this host with the default isolation")
                .containsOnlyOnce("the isolation auto picks landlock")
                .containsPattern("(?m)^cage: create a user namespace: .*; use --isolation auto");
    }

    private void configure(String isolation) throws IOException {
        configurations.getConfiguration("cage", "?").update(new Hashtable<>(Map.of("cage.isolation", isolation)));
    }

    private static Isolation isolationOf(SandboxLauncher launcher, SandboxPolicy policy) throws Exception {
        return launcher.run(policy, TRUE).outcome().isolation();
    }
}
