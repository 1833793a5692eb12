package cage.itest.contract.network;

import static cage.itest.network.FakeServer.saying;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Network;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.network.FakeServer;
import cage.itest.network.NetworkBase;
import cage.itest.network.PythonClient;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.util.List;
import org.junit.Test;

/** A port of the host that leads into a sandbox. */
@NeedsNamespaces("Landlock isolation refuses published ports")
public class PublishedPortsContract extends NetworkBase {
    @Test
    public void itIsOnTheHostsLoopbackUnlessAnAddressIsGiven() throws Exception {
        PythonClient inside = serving(
                "127.0.0.1",
                Network.filtered()
                        .publish(8001, 8000)
                        .publish("10.1.2.3:8002:8000")
                        .publish("0.0.0.0:8003:8000")
                        .publish("[::1]:8004:8000"));

        assertThat(askThrough(inside, "127.0.0.1", 8001)).isEqualTo("HELLO");
        assertThat(askThrough(inside, "10.1.2.3", 8002)).isEqualTo("HELLO");
        assertThat(askThrough(inside, "203.0.113.1", 8003)).isEqualTo("HELLO");
        assertThat(askThrough(inside, "::1", 8004)).isEqualTo("HELLO");
        assertClosed("203.0.113.1", 8001);
        assertClosed("2001:db8::1", 8001);
        assertClosed("127.0.0.1", 8002);
        assertClosed("127.0.0.1", 8000);
    }

    @Test
    public void itLeadsToAServerOnEitherLoopbackAddressOrOnAll() throws Exception {
        for (String address : List.of("::1", "0.0.0.0", "::")) {
            PythonClient inside = serving(address, Network.filtered().publish(8001, 8000));

            assertThat(askThrough(inside, "127.0.0.1", 8001)).as(address).isEqualTo("HELLO");
            inside.end();
        }
    }

    @Test
    public void aConnectionIsResetWhileNothingListensInside() throws Exception {
        PythonClient inside = client(with(Network.filtered().publish(8001, 8000)));
        FakeServer namesake = internet.tcp("127.0.0.1", 8000, saying("the host's"));

        assertThat(clientOnHost().hear("127.0.0.1", 8001)).isEqualTo("ECONNRESET");

        assertThat(namesake.accepted()).isZero();
        inside.run("server = create_server(('127.0.0.1', 8000))");
        assertThat(askThrough(inside, "127.0.0.1", 8001)).isEqualTo("HELLO");
    }

    @Test
    public void aTakenPortFailsTheLaunchAndLeavesNothing() throws Exception {
        SandboxPolicy policy = with(Network.filtered().publish(8001, 8000).publish(8002, 8000));
        output(policy, "true");
        ServerSocket rival = internet.listen("127.0.0.1", 8002);

        assertThat(refusal(policy, sh("touch ran"))).hasMessageContaining("8002");

        assertThat(scratch.resolve("ran")).doesNotExist();
        assertClosed("127.0.0.1", 8001);
        rival.close();
        output(policy, "touch ran");
    }

    @Test
    public void itIsFreeOnceTheOutcomeIsKnown() throws Exception {
        for (boolean killed : List.of(false, true)) {
            SandboxProcess sandbox =
                    closing(launcher.start(with(Network.filtered().publish(8001, 8000)), PythonClient.command()));
            PythonClient inside = new PythonClient(sandbox);
            inside.run("server = create_server(('127.0.0.1', 8000))");
            Socket visitor = closing(new Socket("127.0.0.1", 8001));
            inside.run("connection = server.accept()");

            if (killed) {
                sandbox.destroyForcibly().waitFor();
            } else {
                inside.end();
            }

            assertClosed("127.0.0.1", 8001);
            internet.listen("127.0.0.1", 8001).close();
            try {
                assertThat(visitor.getInputStream().read()).isEqualTo(-1);
            } catch (SocketException reset) {
                assertThat(killed).as("only a kill may reset it").isTrue();
            }
        }
    }

    @Test
    public void aPoolsSandboxTakesItWhenItsCommandStarts() throws Exception {
        SandboxPool pool = closing(launcher.prepare(with(Network.filtered().publish(8001, 8000)), 2));
        assertClosed("127.0.0.1", 8001);

        PythonClient inside = new PythonClient(closing(pool.start(PythonClient.command())));
        inside.run("server = create_server(('127.0.0.1', 8000))");

        assertThatThrownBy(() -> closing(pool.start(IDLE)))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining("8001");
        assertThat(askThrough(inside, "127.0.0.1", 8001)).isEqualTo("HELLO");
    }

    @Test
    public void listenersHearOfEachVisitor() throws Exception {
        PythonClient inside = serving("127.0.0.1", Network.filtered().publish("10.1.2.3:8001:8000"));

        askThrough(inside, "10.1.2.3", 8001);

        assertThat(awaitConnections(1)).singleElement().satisfies(visit -> {
            assertThat(visit).hasToString("published localhost:8000");
            assertThat(visit.address()).contains(InetAddress.getByName("10.1.2.3"));
            assertThat(List.of(visit.received(), visit.sent())).containsExactly(6L, 5L);
        });
    }

    private PythonClient serving(String address, Network network) throws IOException {
        PythonClient inside = client(with(network));
        String family = address.contains(":") ? "AF_INET6" : "AF_INET";
        assertThat(inside.run("server = create_server(('%s', 8000), family=%s)".formatted(address, family)))
                .isEmpty();
        return inside;
    }

    /** The server answers only after the visitor's half-close. */
    private static String askThrough(PythonClient inside, String address, int port) throws IOException {
        try (Socket visitor = new Socket(address, port)) {
            visitor.getOutputStream().write("hello\n".getBytes(UTF_8));
            visitor.shutdownOutput();
            inside.run("with server.accept()[0] as visit: visit.sendall(rest(visit).strip().upper().encode())");
            return new String(visitor.getInputStream().readAllBytes(), UTF_8);
        }
    }

    private static void assertClosed(String address, int port) {
        assertThatThrownBy(() -> new Socket(address, port).close(), "%s:%d", address, port)
                .isInstanceOf(ConnectException.class);
    }
}
