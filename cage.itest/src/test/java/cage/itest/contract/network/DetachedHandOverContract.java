package cage.itest.contract.network;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.Network;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.model.HostProcess;
import cage.itest.network.DepartingCaller;
import cage.itest.network.DetachedBase;
import cage.itest.network.FakeServer;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.ServerSocket;
import java.net.StandardSocketOptions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.Test;
import org.osgi.framework.Bundle;

/** A sandbox whose gateway moves out of its caller. */
public class DetachedHandOverContract extends DetachedBase {
    /** Connects to a new name after another until the file "moved" appears, and then again to each address that it got. */
    private static final String CLIENT = """
            import os, socket, time
            def echo(connection):
                connection.sendall(b'\\0ping')
                assert connection.recv(5, socket.MSG_WAITALL) == b'\\0ping'
            def visit(address):
                with socket.create_connection((address, 7)) as connection:
                    echo(connection)
            try:
                early = socket.create_connection(('0.cdn.example.org', 7))
                echo(early)
                print('up', flush=True)
                known = {}
                while not os.path.exists('moved'):
                    name = '%d.cdn.example.org' % (len(known) % 500)
                    visit(known.setdefault(name, socket.gethostbyname(name)))
                    time.sleep(len(known) / 20000)
                assert socket.gethostbyname('late.cdn.example.org') not in known.values()
                for name, address in reversed(known.items()):
                    visit(address)
                    assert socket.gethostbyname(name) == address, name
                echo(early)
                result = 'no gap'
            except Exception as e:
                import traceback
                result = traceback.format_exc()
            open('result', 'w').write(result)
            time.sleep(300)
            """;

    @Test
    public void detachLeavesNoGapAndKeepsAddressesSecretsConnectionsAndTheLog() throws Exception {
        internet.tcp("203.0.113.7", 7, FakeServer.ECHO);
        for (int i = 0; i < 500; i++) {
            internet.resolver().set(i + ".cdn.example.org", "203.0.113.7");
        }
        Path log = scratch.resolve("log");
        Network network = Network.filtered()
                .allow("*.cdn.example.org:7")
                .secret(SECRET, TOKEN)
                .log(log);
        SandboxProcess process = launcher.start(name, with(network), Command.of("python3", "-c", CLIENT));
        assertThat(process.inputReader().readLine()).isEqualTo("up");
        assertThat(keepers()).isEmpty();
        // A sandbox that can write where the log is must not get to choose the file.
        Path moved = Files.move(log, scratch.resolve("moved-log"));
        Path other = Files.createFile(scratch.resolve("other"));
        Files.createSymbolicLink(log, other);

        process.detach();

        HostProcess keeper = keeper();
        Files.createFile(scratch.resolve("moved"));
        eventually(() -> assertThat(scratch.resolve("result")).isNotEmptyFile());
        assertThat(scratch.resolve("result")).hasContent("no gap");
        assertThat(inside(CALL_THE_API)).isEqualTo("authorized");
        assertThat(inside("curl -sS https://denied.example.org/")).contains("Could not resolve");
        directory().kill(name);
        assertThat(keeper.isAlive()).isFalse();
        assertThat(Files.readString(moved))
                .contains("\"host\":\"api.example.org\"", "\"host\":\"denied.example.org\"")
                .doesNotContain(TOKEN);
        assertThat(other).isEmptyFile();
    }

    @Test
    @NeedsNamespaces("a published port leads into a network namespace")
    public void aPublishedPortStaysOpenAndExclusiveAndIsFreeAfterAKill() throws Exception {
        SandboxPolicy policy = with(Network.filtered().publish(HOST_PORT, 8000));
        Command server = Command.of("python3", "-c", SERVER);
        SandboxProcess process = launcher.start(name, policy, server);
        assertThat(process.inputReader().readLine()).isEqualTo("up");
        AtomicBoolean moving = new AtomicBoolean(true);
        Future<?> visits = aside(() -> {
            do {
                assertThat(askThePublishedPort()).isEqualTo("inside");
                Thread.sleep(1);
            } while (moving.get());
            return null;
        });

        process.detach();

        moving.set(false);
        visits.get();
        keeper();
        assertThat(askThePublishedPort()).isEqualTo("inside");
        assertThatThrownBy(() -> closing(launcher.start(policy, server)))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining(Integer.toString(HOST_PORT));
        try (ServerSocket sharer = new ServerSocket()) {
            sharer.setOption(StandardSocketOptions.SO_REUSEPORT, true);
            assertThatThrownBy(() -> sharer.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), HOST_PORT)))
                    .isInstanceOf(BindException.class);
        }

        directory().kill(name);

        assertThat(closing(launcher.start(policy, server)).inputReader().readLine())
                .isEqualTo("up");
        assertThat(askThePublishedPort()).isEqualTo("inside");
    }

    @Test
    public void whereNoKeeperCanStartTheCallerGoesOnServingAndAnOwnGatewayIsRefused() throws Exception {
        Network network = Network.filtered().secret(SECRET, TOKEN);
        SandboxProcess process = launcher.start(name, with(network), IDLE);
        String home = System.setProperty("java.home", scratch.toString());
        try {
            assertThatThrownBy(() -> closing(launcher.start(with(network.ownGateway(true)), IDLE)))
                    .hasMessageContainingAll("cannot start a JVM for the gateway", scratch + "/bin/java is missing");
            // This one fails late, when the caller has stopped taking connections.
            write("bin/java", "#!/bin/sh\necho '@prepared nowhere'; exec /bin/cat >/dev/null\n", "rwxr-xr-x");
            process.detach();
        } finally {
            System.setProperty("java.home", home);
        }

        assertThat(keepers()).isEmpty();
        assertThat(inside(CALL_THE_API)).isEqualTo("authorized");
    }

    @Test
    @NeedsNamespaces("a program listens")
    public void aNameWhosePortAProgramHoldsDoesNotFailTheHandOver() throws Exception {
        Network network = Network.filtered().hostService("db.test:8000").allow("api.example.org");
        SandboxProcess process =
                launcher.start(name, with(network), Command.of("python3", "-c", SERVER.replace("127.0.0.1", "")));
        assertThat(process.inputReader().readLine()).isEqualTo("up");
        assertThat(inside("getent hosts db.test || echo failed")).isEqualTo("failed");

        process.detach();

        keeper();
        assertThat(inside("curl -sS https://api.example.org/")).isEqualTo("stranger");
    }

    @Test
    public void noKeeperBypassesAProxySelectorThatCodeHasInstalled() throws Exception {
        SandboxPolicy policy = with(Network.filtered().allow("api.example.org").ownGateway(true));
        ProxySelector usual = ProxySelector.getDefault();
        closing(() -> ProxySelector.setDefault(usual));
        ProxySelector.setDefault(ProxySelector.of(new InetSocketAddress(InetAddress.getLoopbackAddress(), HOST_PORT)));

        assertThatThrownBy(() -> closing(launcher.start(name, policy, IDLE)))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining("bypass the ProxySelector");

        assertThat(keepers()).isEmpty();
    }

    @Test
    public void aSandboxKeepsItsNetworkWhenItsJvmExits() throws Exception {
        Process caller = spawn(ChildJvm.of(DepartingCaller.class, name, SECRET, TOKEN));

        assertThat(caller.getInputStream()).hasContent(name + "\n");
        assertThat(caller.waitFor()).isZero();

        assertThat(inside(CALL_THE_API)).isEqualTo("authorized");
        HostProcess keeper = keeper();
        directory().terminate(name);
        awaitEnd(keeper);
    }

    @Test
    public void aSandboxKeepsItsNetworkAndItsHandleWhenTheGatewaysBundleStops() throws Exception {
        Bundle gateway = Stream.of(context.getBundles())
                .filter(bundle -> "cage.gateway".equals(bundle.getSymbolicName()))
                .findFirst()
                .orElseThrow();
        closing(gateway::start);
        SandboxProcess process =
                closing(launcher.start(name, with(Network.filtered().secret(SECRET, TOKEN)), IDLE));

        SandboxProcess second = closing(launcher.start(allowing("api.example.org"), IDLE));

        gateway.stop();

        assertThat(second.run(Command.of("curl", "-sS", "https://api.example.org/"))
                        .stdoutText())
                .isEqualTo("stranger");
        assertThat(inside(CALL_THE_API)).isEqualTo("authorized");
        HostProcess keeper = keeper();
        process.kill();
        assertThat(endOf(process).killed()).isTrue();
        assertThat(keeper.isAlive()).isFalse();
    }
}
