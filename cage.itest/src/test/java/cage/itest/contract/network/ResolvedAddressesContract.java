package cage.itest.contract.network;

import static cage.api.Connection.Verdict.DENIED;
import static cage.api.Connection.Verdict.FAILED;
import static cage.itest.network.FakeServer.saying;
import static cage.itest.network.PythonClient.NO_SUCH_NAME;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Connection;
import cage.api.Network;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.network.FakeServer;
import cage.itest.network.NetworkBase;
import cage.itest.network.PythonClient;
import java.io.IOException;
import java.util.List;
import org.junit.Before;
import org.junit.Test;

/** The gateway looks a name up for each connection, and only a host service may lead to an address that is not public. */
public class ResolvedAddressesContract extends NetworkBase {
    private static final List<String> NOT_PUBLIC = List.of(
            "127.0.0.1",
            "127.8.8.8",
            "0.0.0.0",
            "10.1.2.3",
            "100.64.0.1",
            "172.31.0.1",
            "192.168.0.1",
            "169.254.7.7",
            "::1",
            "::",
            "fd00::1",
            "::ffff:127.0.0.1",
            "::ffff:10.1.2.3",
            "::ffff:169.254.7.7");

    private FakeServer everywhere;

    @Before
    public void tellEachClientWhichAddressItReached() throws IOException {
        everywhere = internet.tcp(
                "::",
                443,
                socket -> saying(socket.getLocalAddress().getHostAddress()).have(socket));
    }

    @Test
    public void aNameIsFollowedAsItsAddressChanges() throws Exception {
        PythonClient client = client(allowing("moving.test"));
        String inside = client.run("gethostbyname('moving.test')");
        assertThat(client.hear(inside)).as("before it exists").isEqualTo("ECONNRESET");

        for (String address : List.of("203.0.113.1", "203.0.113.2", "10.1.2.3", "203.0.113.3")) {
            internet.resolver().set("moving.test", address);

            assertThat(client.hear(inside)).isEqualTo(address.startsWith("10.") ? "ECONNRESET" : address);
        }
        assertThat(everywhere.accepted()).isEqualTo(3);
    }

    @Test
    public void noNameLeadsToALoopbackPrivateOrLinkLocalAddress() throws Exception {
        PythonClient client = client(allowing("inward.test"));

        for (String address : NOT_PUBLIC) {
            internet.resolver().set("inward.test", address);
            assertThat(client.hear("inward.test")).as(address).isEqualTo("ECONNRESET");
        }

        assertThat(everywhere.accepted()).isZero();
        assertThat(awaitConnections(NOT_PUBLIC.size()))
                .extracting(Connection::verdict)
                .containsOnly(DENIED);
        PythonClient control = clientOnHost();
        for (String address : NOT_PUBLIC) {
            internet.resolver().set("inward.test", address);
            control.hear("inward.test");
        }
        assertThat(everywhere.accepted()).isEqualTo(NOT_PUBLIC.size());
    }

    /** This network has no route to them, so the verdict tells a refusal from an attempt. */
    @Test
    public void norToOneThatAnIpv6AddressCarries() throws Exception {
        List<String> carriers =
                List.of("64:ff9b::10.1.2.3", "2002:a01:203::1", "::10.1.2.3", "fe80::1", "64:ff9b::203.0.113.1");
        PythonClient client = client(allowing("carried.test"));

        for (int i = 0; i < carriers.size(); i++) {
            internet.resolver().set("carried.test", carriers.get(i));
            assertThat(client.hear("carried.test")).isEqualTo("ECONNRESET");
            awaitConnections(i + 1);
        }

        assertThat(connections())
                .extracting(Connection::verdict)
                .containsExactly(DENIED, DENIED, DENIED, DENIED, FAILED);
    }

    @Test
    public void aPublicIpv4AddressWrittenAsIpv6IsReached() throws Exception {
        internet.resolver().set("mapped.test", "::ffff:203.0.113.1");

        assertThat(client(allowing("mapped.test")).hear("mapped.test")).isEqualTo("203.0.113.1");
    }

    @Test
    public void aPrivateAddressIsNoFallbackForAPublicOne() throws Exception {
        internet.resolver().set("mixed.test", "203.0.113.1", "10.1.2.3");
        FakeServer inner = internet.tcp("10.1.2.3", 80, saying("private"));

        assertThat(client(allowing("mixed.test:80")).hear("mixed.test", 80)).isEqualTo("ECONNRESET");

        assertThat(inner.accepted()).isZero();
        assertThat(clientOnHost().hear("mixed.test", 80)).isEqualTo("private");
    }

    @Test
    public void aHostServiceLeadsToItsServerAtAnyAddress() throws Exception {
        internet.resolver().set("intranet.test", "192.168.0.9");
        PythonClient client = client(with(Network.filtered()
                .hostService("plain.test:443")
                .hostService("db:5432=10.1.2.3:443")
                .hostService("db:5433=[fd00::1]:443")
                .hostService("wiki.test:80=intranet.test:443")));

        assertThat(client.hear("plain.test")).isEqualTo("127.0.0.1");
        assertThat(client.hear("db", 5432)).isEqualTo("10.1.2.3");
        assertThat(client.hear("db", 5433)).isEqualTo("fd00:0:0:0:0:0:0:1");
        assertThat(client.hear("wiki.test", 80)).isEqualTo("192.168.0.9");
        assertThat(client.hear("db", 443)).isEqualTo(WRONG_PORT);
        assertThat(client.hear("intranet.test")).isEqualTo(NO_SUCH_NAME);
    }

    @Test
    public void aHostServiceOpensNoOtherPortOfItsName() throws Exception {
        internet.resolver().set("db.test", "10.1.2.3");
        PythonClient client = client(with(Network.filtered().allow("db.test").hostService("db.test:5432=db.test:443")));

        assertThat(client.hear("db.test", 443)).isEqualTo("ECONNRESET");
        assertThat(client.hear("db.test", 5432)).isEqualTo("10.1.2.3");
    }

    @Test
    @NeedsNamespaces("Landlock isolation has no loopback")
    public void aHostServiceNamedLocalhostShowsOnePortOfTheHostsLoopback() throws Exception {
        internet.tcp("127.0.0.1", 80, saying("the host's"));
        PythonClient client = client(with(Network.filtered().hostService("localhost:443")));

        assertThat(client.hear("localhost")).isEqualTo("127.0.0.1");
        assertThat(client.hear("127.0.0.1")).isEqualTo("127.0.0.1");
        assertThat(client.hear("localhost", 80)).isIn("ECONNREFUSED", "EADDRNOTAVAIL");
        assertThat(client.run("""
                        own = create_server(("127.0.0.1", 8080))
                        connection = dial("localhost", 8080)
                        own.accept()[0].sendall(b"its own")
                        print(rest(connection))
                        """)).isEqualTo("its own");
    }
}
