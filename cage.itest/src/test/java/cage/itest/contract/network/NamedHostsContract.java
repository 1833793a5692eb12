package cage.itest.contract.network;

import static cage.itest.network.FakeInternet.text;
import static cage.itest.network.FakeServer.saying;
import static cage.itest.network.PythonClient.NO_SUCH_NAME;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Network;
import cage.itest.network.FakeServer;
import cage.itest.network.NetworkBase;
import cage.itest.network.PythonClient;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.Test;

/** Only what the rules name leaves a sandbox. */
public class NamedHostsContract extends NetworkBase {
    @Test
    public void aNameAllowsItselfAndAWildcardWhatIsBeneathIt() throws Exception {
        List<String> allowed = List.of("exact.test", "a.wild.test", "b.a.wild.test");
        List<String> others =
                List.of("a.exact.test", "inexact.test", "exact.test.other.test", "wild.test", "notwild.test");
        PythonClient client = client(allowing("exact.test", "*.wild.test"));

        for (String name : allowed) {
            internet.tcp(name, 443, saying(name));
            assertThat(client.hear(name)).isEqualTo(name);
        }
        for (String name : others) {
            FakeServer server = internet.tcp(name, 443, saying(name));
            assertThat(client.hear(name)).as(name).isEqualTo(NO_SUCH_NAME);
            assertThat(server.accepted()).isZero();
        }
        assertThat(internet.resolver().asked()).containsExactlyInAnyOrderElementsOf(allowed);
    }

    @Test
    public void aDenialWins() throws Exception {
        for (String name : List.of("free.test", "named.test", "a.closed.test", "half.test")) {
            internet.tcp(name, 443, saying("443"));
            internet.tcp(name, 80, saying("80"));
        }
        PythonClient client = client(with(Network.filtered()
                .deny("named.test")
                .allow("*.test", "*.test:80", "named.test", "a.closed.test")
                .deny("*.closed.test", "half.test:80")));

        assertThat(client.hear("free.test", 80)).isEqualTo("80");
        assertThat(client.hear("named.test")).isEqualTo(NO_SUCH_NAME);
        assertThat(client.hear("named.test", 80)).isEqualTo(NO_SUCH_NAME);
        assertThat(client.hear("a.closed.test")).isEqualTo(NO_SUCH_NAME);
        assertThat(client.hear("half.test", 80)).isEqualTo(WRONG_PORT);
        assertThat(client.hear("half.test")).isEqualTo("443");
    }

    @Test
    public void aNameHasOnlyItsOwnPorts() throws Exception {
        internet.tcp("bare.test", 443, saying("bare"));
        internet.tcp("ssh.test", 22, saying("ssh"));
        List<FakeServer> closed = List.of(
                internet.tcp("bare.test", 80, saying("open")),
                internet.tcp("bare.test", 22, saying("open")),
                internet.tcp("ssh.test", 443, saying("open")));
        PythonClient client = client(allowing("bare.test", "ssh.test:22"));

        assertThat(client.hear("bare.test")).isEqualTo("bare");
        assertThat(client.hear("ssh.test", 22)).isEqualTo("ssh");
        assertThat(List.of(client.hear("bare.test", 80), client.hear("bare.test", 22), client.hear("ssh.test", 443)))
                .containsOnly(WRONG_PORT);
        assertThat(closed).allMatch(server -> server.accepted() == 0);
    }

    @Test
    public void withoutRulesNothingLeaves() throws Exception {
        internet.tcp("a.test", 443, saying("open"));

        assertThat(client(with(Network.filtered())).hear("a.test")).isEqualTo(NO_SUCH_NAME);
        assertThat(clientOnHost().hear("a.test")).isEqualTo("open");
    }

    @Test
    public void noAddressCanBeDialledNotEvenThatOfAnAllowedName() throws Exception {
        internet.resolver().set("a.test", "203.0.113.1", "2001:db8::1");
        List<String> literals =
                List.of("203.0.113.1", "::ffff:203.0.113.1", "2001:db8::1", "127.0.0.1", "::1", "0.0.0.0");
        FakeServer everywhere = internet.tcp("::", 443, saying("open"));
        PythonClient client = client(allowing("a.test"));
        PythonClient control = clientOnHost();
        assertThat(client.hear("a.test")).isEqualTo("open");

        for (String literal : literals) {
            assertThat(client.hear(literal))
                    .as(literal)
                    .isIn("ENETUNREACH", "ECONNREFUSED", "EAFNOSUPPORT", "EADDRNOTAVAIL");
        }

        assertThat(everywhere.accepted()).isOne();
        for (String literal : literals) {
            assertThat(control.hear(literal)).as(literal).isEqualTo("open");
        }
    }

    @Test
    public void anAddressThatAnotherSandboxWasGivenLeadsNowhere() throws Exception {
        FakeServer server = internet.tcp("a.test", 443, saying("open"));
        PythonClient owner = client(allowing("a.test"));
        String address = owner.run("gethostbyname('a.test')");

        assertThat(client(allowing("b.test")).hear(address)).isIn("ECONNREFUSED", "ECONNRESET");

        assertThat(owner.hear(address)).isEqualTo("open");
        assertThat(server.accepted()).isOne();
    }

    @Test
    public void noDatagramLeaves() throws Exception {
        DatagramSocket server = closing(new DatagramSocket(new InetSocketAddress(internet.addressOf("a.test"), 443)));
        String send = """
                for host in "a.test", "%s":
                    attempt(lambda: socket(type=SOCK_DGRAM).sendto(b"%s", (host, 443)))
                """;
        PythonClient client = client(allowing("a.test"));

        client.run(send.formatted(internet.addressOf("a.test"), "inside"));
        client.end();
        clientOnHost().run(send.formatted(internet.addressOf("a.test"), "beside"));

        DatagramPacket first = new DatagramPacket(new byte[6], 6);
        server.receive(first);
        assertThat(first.getData()).asString().isEqualTo("beside");
    }

    /** The run's network counts the echo requests that arrive in it. */
    @Test
    public void noPingLeaves() throws Exception {
        String ping = """
                for host in "a.test", "%s":
                    for kind in SOCK_DGRAM, SOCK_RAW:
                        attempt(lambda: socket(AF_INET, kind, IPPROTO_ICMP).sendto(b"\\x08\\0\\xf7\\xff\\0\\0\\0\\0", (host, 0)))
                """.formatted(internet.addressOf("a.test"));
        String count =
                "awk '/^Icmp:/ && !at { while ($++at != \"InEchos\"); next } /^Icmp:/ { print $at }' /proc/net/snmp";
        long before = Long.parseLong(onHost(count));
        PythonClient client = client(allowing("a.test"));

        client.run(ping);
        client.end();

        assertThat(Long.parseLong(onHost(count))).isEqualTo(before);
        clientOnHost().run(ping);
        assertThat(Long.parseLong(onHost(count))).isGreaterThan(before);
    }

    @Test
    public void noQueryIsPassedOn() throws Exception {
        internet.tcp("a.test", 443, saying("open"));
        PythonClient client = client(allowing("*.test"));

        assertThat(client.run("""
                        for name in b"data.test", b"data.example.org", b"1.113.0.203.in-addr.arpa":
                            # A, NS, CNAME, PTR, MX, TXT, AAAA, SRV, HTTPS and ANY
                            for kind in 1, 2, 5, 12, 15, 16, 28, 33, 65, 255:
                                assert exchange(query(name, kind))[2] & 0x80
                        attempt(lambda: socket(type=SOCK_DGRAM).sendto(query(b"direct.test"), ("127.0.0.53", 53)))
                        """)).isEmpty();

        assertThat(client.hear("a.test")).isEqualTo("open");
        assertThat(internet.resolver().asked()).containsExactly("a.test");
    }

    @Test
    public void caseAndATrailingDotDoNotMatter() throws Exception {
        for (String name : List.of("upper.test", "a.wild.test", "denied.wild.test")) {
            internet.tcp(name, 443, saying(name));
        }
        PythonClient client = client(
                with(Network.filtered().allow("UPPER.Test.", "*.Wild.test").deny("Denied.wild.TEST.")));

        for (String name : List.of("upper.test", "uPPer.TEST", "upper.test.")) {
            assertThat(client.hear(name)).as(name).isEqualTo("upper.test");
        }
        assertThat(client.hear("A.WILD.TEST.")).isEqualTo("a.wild.test");
        for (String name : List.of("denied.wild.test", "DENIED.wild.test", "denied.wild.test.")) {
            assertThat(client.hear(name)).as(name).isEqualTo(NO_SUCH_NAME);
        }
    }

    @Test
    public void anInternationalNameIsTheOneThatCurlAsksFor() throws Exception {
        assumeProgram("curl");
        internet.https("xn--bcher-kva.example.org", text("books"));
        internet.https("bucher.example.org", text("another"));

        assertThat(output(allowing("Bücher.example.org"), """
                        for name in bücher bucher; do LC_ALL=C.UTF-8 curl -s https://$name.example.org/; echo " $?"; done
                        """)).isEqualTo("books 0\n 6");
    }
}
