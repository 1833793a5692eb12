package cage.itest.contract.landlock;

import static cage.itest.network.FakeServer.ECHO;
import static cage.itest.network.FakeServer.saying;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Isolation;
import cage.api.Network;
import cage.api.SandboxPolicy;
import cage.itest.network.FakeServer;
import cage.itest.network.NetworkBase;
import cage.itest.network.PythonClient;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.Before;
import org.junit.Test;

/** With a filtered network a command has TCP sockets of the host's network. They lead to the gateway and nowhere else. */
public class TcpSocketsContract extends NetworkBase {
    /** A socket in each state that a command can bring about, and each way to aim one at an address. */
    private static final String WAYS = """
            import ctypes
            libc = ctypes.CDLL(None)

            def fresh():
                return socket()

            def connected():
                return dial("echo.test")

            def disconnected():
                connection = connected()
                libc.connect(connection.fileno(), struct.pack("H14x", AF_UNSPEC), 16)
                return connection

            def shut_down():
                connection = socket()
                attempt(connection.shutdown, SHUT_RDWR)
                return connection

            def reset():
                connection = socket()
                attempt(connection.connect, ("echo.test", 81))
                attempt(connection.recv, 1)
                return connection

            def refused():
                connection = socket()
                attempt(connection.connect, ("127.0.0.1", 81))
                return connection

            STATES = fresh, connected, disconnected, shut_down, reset, refused

            def connect(connection, to):
                connection.connect(to)

            def fast_open(connection, to):
                connection.sendto(b"x", MSG_FASTOPEN, to)

            def fast_open_message(connection, to):
                connection.sendmsg([b"x"], [], MSG_FASTOPEN, to)

            def fast_open_option(connection, to):
                connection.setsockopt(IPPROTO_TCP, 30, 1)
                connection.connect(to)
                connection.send(b"x")

            WAYS = connect, fast_open, fast_open_message, fast_open_option
            """;

    @Before
    public void serve() throws IOException {
        internet.tcp("echo.test", 443, ECHO);
    }

    @Test
    public void noneReachesAnAddressOfItsOwnChoice() throws Exception {
        FakeServer everywhere = internet.tcp("0.0.0.0", 80, saying("reached"));
        String tryAll = """
                for address in "127.0.0.1", "0.0.0.0", "10.1.2.3", "203.0.113.1":
                    for way in WAYS:
                        for state in %s:
                            with state() as connection:
                                if attempt(way, connection, (address, 80)) is None:
                                    print(address, way.__name__, state.__name__, attempt(connection.recv, 7))
                """;
        PythonClient client = taught(client(allowing("echo.test")));

        assertThat(client.run(tryAll.formatted("STATES"))).isEmpty();

        assertThat(everywhere.accepted()).isZero();
        assertThat(client.run("echo(connected())")).isEqualTo("ping");
        taught(clientOnHost()).run(tryAll.formatted("fresh, disconnected, refused"));
        eventually(() -> assertThat(everywhere.accepted()).isEqualTo(4 * 4 * 3));
    }

    /** The init tells the gateway the port and the address through the socket, where a command can write first. */
    @Test
    public void aDestinationThatTheCommandWritesItselfIsJudgedLikeAnyOther() throws Exception {
        FakeServer everywhere = internet.tcp("0.0.0.0", 80, saying("reached"));
        internet.tcp("other.test", 443, saying("allowed"));
        PythonClient client = client(allowing("echo.test", "other.test"));
        client.run("""
                def forge(host, port):
                    with socket() as connection:
                        connection.send(struct.pack("!H", port) + inet_aton(gethostbyname(host)))
                        connection.connect(("echo.test", 443))
                        return connection.recv(7, MSG_WAITALL).decode()
                """);

        for (String host : List.of("127.0.0.1", "203.0.113.1", "other.test")) {
            assertThat(client.run("forge('" + host + "', 80)")).as(host).isEqualTo("ECONNRESET");
        }

        assertThat(everywhere.accepted()).isZero();
        assertThat(client.run("forge('other.test', 443)")).isEqualTo("allowed");
    }

    @Test
    public void noneListensOrTakesAPort() throws Exception {
        String tryAll = """
                for state in %s:
                    for address in None, ("0.0.0.0", 0), ("127.0.0.1", 0), ("0.0.0.0", 8000):
                        with state() as connection:
                            attempt(lambda: address and connection.bind(address))
                            attempt(connection.listen)
                            if connection.getsockopt(SOL_SOCKET, SO_ACCEPTCONN) or connection.getsockname()[1] == 8000:
                                print(state.__name__, address)
                """;

        assertThat(taught(client(allowing("echo.test"))).run(tryAll.formatted("STATES")))
                .isEmpty();
        assertThat(taught(clientOnHost()).run(tryAll.formatted("[fresh]"))).hasLineCount(4);
    }

    @Test
    public void thereIsNoOtherKindOfSocket() throws Exception {
        String count = """
                kinds = (AF_INET, SOCK_DGRAM), (AF_INET6, SOCK_STREAM), (AF_INET6, SOCK_DGRAM), (AF_NETLINK, SOCK_RAW)
                print(sum(isinstance(attempt(socket, *kind), socket) for kind in kinds))
                """;
        PythonClient client = client(allowing("echo.test"));

        assertThat(client.run(count)).isEqualTo("0");
        assertThat(client.run("socket(AF_INET, SOCK_STREAM, IPPROTO_MPTCP)")).isEqualTo("EPROTONOSUPPORT");
        assertThat(clientOnHost().run(count)).isEqualTo("4");
    }

    @Test
    public void whatNeedsALoopbackIsRefusedByName() throws Exception {
        Map<String, Network> networks = Map.of(
                "publish", Network.filtered().publish(8001, 8000),
                "host-service localhost:5432", Network.filtered().hostService("localhost:5432"));

        for (Map.Entry<String, Network> network : networks.entrySet()) {
            SandboxPolicy.Builder policy = SandboxPolicy.builder().network(network.getValue());

            assertThat(refusal(policy.build(), sh(":")))
                    .hasMessageStartingWith("landlock isolation cannot enforce " + network.getKey());
            output(policy.isolation(Isolation.namespaces()).build(), ":");
        }
    }

    private static PythonClient taught(PythonClient client) throws IOException {
        assertThat(client.run(WAYS)).isEmpty();
        return client;
    }
}
