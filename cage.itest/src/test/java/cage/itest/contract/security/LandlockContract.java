package cage.itest.contract.security;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.Diagnosis;
import cage.api.Network;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.KernelLandlock;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.Test;

/** What Landlock adds where the kernel has it, and what takes its place where not. A guest runs this on Linux 6.1. */
public class LandlockContract extends ConfinementBase {
    private static final String SCOPES = "landlock-scopes";

    @Test
    public void inspectTellsWhichLayersAreInForceAndWhichAreMissing() throws Exception {
        SandboxProcess sandbox = closing(launcher.start(SandboxPolicy.defaults(), Command.of("sleep", "300")));
        SandboxInfo info = launcher.directory().inspect(sandbox.name());

        assertThat(info.layers()).contains("seccomp");
        if (Run.isLandlock()) {
            assertThat(info.layers()).contains("landlock-files", "supervisor").doesNotContain(SCOPES);
            assertThat(info.missingLayers()).doesNotContain(SCOPES);
            return;
        }
        assertThat(info.layers().contains(SCOPES)).isEqualTo(KernelLandlock.hasScopes());
        assertThat(info.missingLayers().contains(SCOPES)).isEqualTo(!KernelLandlock.hasScopes());
    }

    @Test
    public void theDoctorFindsWhatThisKernelHas() throws Exception {
        Map<String, Boolean> checks = launcher.backend().diagnose().checks().stream()
                .collect(Collectors.toMap(Diagnosis.Check::name, Diagnosis.Check::ok));

        assertThat(checks)
                .containsEntry("landlock-scopes", KernelLandlock.hasScopes())
                .containsEntry("landlock-ports", KernelLandlock.hasPortRules());
    }

    /** The signal is SIGURG, which does nothing to this JVM if it gets out. */
    @Test
    public void killZeroWorksWithoutScopesTooWhereTheCallerHasNoTerminal() throws Exception {
        for (String way : List.of("caller kill", "caller kill-disguised")) {
            assertThat(inside(policy(), way)).isEqualTo(DONE);
            assertThat(inside(policy().newSession(true), way)).isEqualTo(DONE);
        }
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses pidNamespace(false)")
    public void scopesKeepSignalsInsideEvenWithoutAPidNamespace() throws Exception {
        assumeTrue("this kernel's Landlock has no scopes", KernelLandlock.hasScopes());
        SandboxPolicy policy = policy().pidNamespace(false).build();
        SandboxProcess neighbour = closing(launcher.start(policy, Command.of("sleep", "300")));
        String script = "kill -KILL " + neighbour.pid() + "; sleep 300 & kill -KILL $!; wait $!; echo $?";

        assertThat(launcher.run(policy, Command.of("sh", "-c", script)).stdoutText())
                .isEqualTo("137\n");

        neighbour.terminate();
        assertThat(neighbour.await().signal()).hasValue(15);
    }

    @Test
    public void theHostsAbstractSocketsAreOutOfReach() throws Exception {
        String name = uniqueName();
        Process server = spawn(
                new ProcessBuilder(Attempt.of("socket abstract-serve " + name).commandLine()));
        assertThat(server.inputReader().readLine()).isEqualTo("ready");
        String connect = "socket abstract-connect " + name;

        assertThat(outside(connect)).isEqualTo(DONE);
        assertThat(inside(policy(), connect)).isEqualTo("ECONNREFUSED");
        SandboxPolicy.Builder sharing = Run.isLandlock() ? policy() : on(Network.host());
        if (!Run.isLandlock()) {
            assertThat(inside(sharing, connect)).isEqualTo(KernelLandlock.hasScopes() ? "EPERM" : DONE);
        }
        assertThat(inside(sharing, "socket abstract-both " + uniqueName())).isEqualTo(DONE);
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses the host's network")
    public void aPortLimitIsEnforcedOrTheLaunchFails() throws Exception {
        ServerSocketChannel allowed = server();
        ServerSocketChannel other = server();
        SandboxPolicy.Builder limited = on(Network.host().connectOnly(port(allowed)));
        if (!KernelLandlock.hasPortRules()) {
            assertThatThrownBy(() -> run(limited, "socket connect " + port(other)))
                    .isInstanceOf(SandboxException.class)
                    .hasMessageContaining("Landlock");
            assertThat(other.accept()).isNull();
            return;
        }

        assertThat(inside(limited, "socket connect " + port(allowed))).isEqualTo(DONE);
        assertThat(inside(limited, "socket connect " + port(other))).isEqualTo("EACCES");
        assertThat(inside(on(Network.host().connectOnly()), "socket connect " + port(other)))
                .isEqualTo("EACCES");

        assertConnected(allowed);
        assertThat(other.accept()).isNull();
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses the host's network")
    public void otherWaysToConnectDoNotGetAroundIt() throws Exception {
        assumeTrue("this kernel's Landlock has no port rules", KernelLandlock.hasPortRules());
        ServerSocketChannel server = server();
        for (String way : List.of("socket fast-open ", "socket mptcp ")) {
            assertThat(inside(on(Network.host().connectOnly()), way + port(server)))
                    .isNotEqualTo(DONE);
            assertThat(server.accept()).as(way).isNull();

            assumeTheHostAllows(way + port(server));
            assertConnected(server);
        }
    }

    @Test
    @NeedsNamespaces("Landlock isolation has no loopback")
    public void thePortsToBindCanBeLimited() throws Exception {
        assumeTrue("this kernel's Landlock has no port rules", KernelLandlock.hasPortRules());
        SandboxPolicy.Builder limited = on(Network.none().bindOnly(8080));

        assertThat(inside(limited, "socket bind 8080")).isEqualTo(DONE);
        assertThat(inside(limited, "socket bind 8081")).isEqualTo("EACCES");
        assertThat(inside(limited, "socket connect 8081")).isEqualTo("ECONNREFUSED");
        assertThat(inside(policy(), "socket bind 8081")).isEqualTo(DONE);
    }

    private static SandboxPolicy.Builder on(Network network) {
        return policy().network(network);
    }

    private ServerSocketChannel server() throws IOException {
        ServerSocketChannel server = closing(ServerSocketChannel.open());
        server.bind(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0));
        server.configureBlocking(false);
        return server;
    }

    private static int port(ServerSocketChannel server) {
        return server.socket().getLocalPort();
    }

    private static void assertConnected(ServerSocketChannel server) throws InterruptedException {
        eventually(() -> {
            try (SocketChannel client = server.accept()) {
                assertThat(client).isNotNull();
            }
        });
    }
}
