package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.Network;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.network.FakeInternet;
import cage.itest.network.FakeServer;
import cage.itest.osgi.FrameworkBase;
import cage.itest.osgi.Holdings;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.After;
import org.junit.Before;
import org.junit.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;

/** The gateway's bundles come and go while the backends run. */
public class GatewayBundlesTest extends FrameworkBase {
    private static final String GATEWAY = "cage.gateway";
    private static final String SECRETS = "cage.gateway.http";
    private static final Network FILTERED = Network.filtered().allow("echo.example.org:7");
    private static final Network WITH_SECRET = FILTERED.secret("TOKEN@api.example.org", "a-token-of-the-test");
    private static final String CALL = "exec 3<>/dev/tcp/echo.example.org/7 && echo hello >&3 && head -n 1 <&3";

    @Before
    public void startTheServer() throws IOException {
        closing(new FakeInternet()).tcp("echo.example.org", 7, FakeServer.ECHO);
    }

    @After
    public void restoreTheGateway() throws BundleException {
        bundle(GATEWAY).start();
        bundle(SECRETS).start();
    }

    @Test
    public void eachIsNamedUntilItIsInstalledAndThenServesAtOnce() throws Exception {
        SandboxProcess bystander = sleeper(launcher("helper"), TIED);
        List<Bundle> old = List.of(bundle(GATEWAY), bundle(SECRETS));
        List<String> locations = old.stream().map(Bundle::getLocation).toList();
        try {
            for (Bundle bundle : old) {
                bundle.uninstall();
            }
            refresh(old.get(0));
            assertRefused(FILTERED, GATEWAY);

            context.installBundle(locations.get(0)).start();
            assertServed(FILTERED);
            assertRefused(WITH_SECRET, SECRETS);
        } finally {
            for (String location : locations) {
                context.installBundle(location).start();
            }
        }
        assertServed(WITH_SECRET);
        assertThat(bystander.isAlive()).isTrue();
    }

    @Test
    public void aStoppedGatewayCutsItsSandboxesOffAndLeavesNothing() throws Exception {
        assertServed(FILTERED);
        bundle(GATEWAY).stop();
        Holdings idle = Holdings.now();
        bundle(GATEWAY).start();
        String script = CALL + "; read; cat <&3; { " + CALL + "; } || echo cut off";
        try (SandboxProcess process = launcher("helper").start(policy(FILTERED), Command.of("bash", "-c", script))) {
            BufferedReader output = process.inputReader(StandardCharsets.UTF_8);
            assertThat(output.readLine()).isEqualTo("hello");
            assertThat(Holdings.now().threads()).anyMatch(name -> name.startsWith("cage-gateway"));

            bundle(GATEWAY).stop();

            eventually(() -> assertThat(Holdings.now().threads()).noneMatch(name -> name.startsWith("cage-gateway")));
            new PrintStream(process.getOutputStream(), true, StandardCharsets.UTF_8).println();
            assertThat(output.readLine()).isEqualTo("cut off");
            assertThat(process.await().succeeded()).isTrue();
        }
        eventually(idle::assertNothingWasAdded);
        assertRefused(FILTERED, GATEWAY);

        bundle(GATEWAY).start();
        assertServed(WITH_SECRET);
    }

    @Test
    public void anUntiedSandboxKeepsItsNetworkWhenItsBackendAndThenTheGatewayStop() throws Exception {
        String name = sleeper(
                        launcher("helper"), UNTIED.toBuilder().network(FILTERED).build())
                .name();

        backendBundle("helper").stop();
        bundle(GATEWAY).stop();

        try (SandboxProcess call = launcher("jnr").directory().exec(name, Command.of("bash", "-c", CALL))) {
            assertThat(call.getInputStream()).hasContent("hello\n");
        }
        launcher("jnr").directory().kill(name);
    }

    /** A native library goes with the class loader that loaded it, once that is collected. */
    @Test
    public void theyServeAfterARefreshOfThemselvesOrOfNetty() throws Exception {
        for (String refreshed : List.of("io.netty.common", GATEWAY, "io.netty.transport-classes-epoll", SECRETS)) {
            assertServed(WITH_SECRET);

            refresh(bundle(refreshed));
            System.gc();
        }
        assertServed(WITH_SECRET);
    }

    private void assertServed(Network network) throws Exception {
        for (String backend : BACKENDS) {
            RunResult result = launcher(backend).run(policy(network), Command.of("bash", "-c", CALL));
            assertThat(result.stdoutText() + result.stderrText()).isEqualTo("hello\n");
        }
    }

    private void assertRefused(Network network, String module) {
        for (String backend : BACKENDS) {
            assertThatThrownBy(() -> launcher(backend).run(policy(network), Command.of("true")))
                    .isInstanceOf(SandboxException.class)
                    .message()
                    .containsPattern("module " + module + "(?!\\.http)");
        }
    }

    private static SandboxPolicy policy(Network network) {
        return TIED.toBuilder().network(network).build();
    }
}
