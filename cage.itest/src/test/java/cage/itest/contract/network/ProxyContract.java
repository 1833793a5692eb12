package cage.itest.contract.network;

import static cage.api.Connection.Verdict.ALLOWED;
import static cage.api.Connection.Verdict.DENIED;
import static cage.api.Connection.Verdict.FAILED;
import static cage.itest.network.FakeInternet.reply;
import static cage.itest.network.FakeInternet.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Connection;
import cage.api.Network;
import cage.api.SandboxPolicy;
import cage.itest.cli.Typed;
import cage.itest.network.FakeServer;
import cage.itest.network.NetworkBase;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Authenticator;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.Before;
import org.junit.Test;

/** A host that reaches out through a proxy. A server tells the two ways apart by the address that its client has. */
public class ProxyContract extends NetworkBase {
    private static final String PROXY = "10.9.0.1";
    private static final Proxy TINYPROXY = proxy(Proxy.Type.HTTP, PROXY, 3128);
    private static final String FETCH = "curl -s https://a.example.org/ || echo failed";

    private final List<SocketAddress> reported = new CopyOnWriteArrayList<>();
    private final List<String> clients = new CopyOnWriteArrayList<>();

    @Before
    public void serve() throws Exception {
        assumeProgram("curl");
        internet.https("a.example.org", exchange -> {
            clients.add(exchange.getRemoteAddress().getAddress().getHostAddress());
            reply(exchange, 200, "a".getBytes(UTF_8));
        });
        ProxySelector selector = ProxySelector.getDefault();
        Authenticator authenticator = Authenticator.getDefault();
        closing(() -> ProxySelector.setDefault(selector));
        closing(() -> Authenticator.setDefault(authenticator));
    }

    @Test
    public void tlsAndPlainTcpGoThroughATunnel() throws Exception {
        startProxy();
        select(TINYPROXY);
        internet.tcp("mail.test", 25, socket -> {
            clients.add(socket.getInetAddress().getHostAddress());
            socket.getOutputStream().write("ready\n".getBytes(UTF_8));
        });

        assertThat(output(allowing("a.example.org", "mail.test:25"), "bash -c 'cat </dev/tcp/mail.test/25'; " + FETCH))
                .isEqualTo("ready\na");

        assertThat(clients).containsExactly(PROXY, PROXY);
        assertThat(awaitConnections(2)).allSatisfy(connection -> {
            assertThat(connection.verdict()).isEqualTo(ALLOWED);
            assertThat(connection.address()).contains(InetAddress.getByName(PROXY));
        });
    }

    @Test
    public void plainHttpPassesAProxyThatTunnelsOnlyTo443() throws Exception {
        startProxy("ConnectPort 443", "BasicAuth user secret");
        select(TINYPROXY);
        authenticate("secret");
        internet.http("plain.test", 80, exchange -> {
            clients.add(exchange.getRemoteAddress().getAddress().getHostAddress());
            String seen =
                    exchange.getRequestURI() + " " + exchange.getRequestBody().readAllBytes().length + " "
                            + exchange.getRequestHeaders().containsKey("Proxy-Authorization") + "\n";
            reply(exchange, 200, seen.getBytes(UTF_8));
        });
        FakeServer other = internet.tcp("other.test", 80, FakeServer.ECHO);

        assertThat(output(allowing("plain.test:80", "plain.test:8080"), """
                        curl -s -d body http://plain.test/one http://plain.test/two
                        bash -c 'exec <>/dev/tcp/plain.test/8080; printf "GET http://other.test/\\r\\n\\r\\n" >&0; cat' \\
                            2>/dev/null || echo reset
                        """))
                .isEqualTo("/one 4 false\n/two 4 false\nreset");

        assertThat(clients).containsExactly(PROXY, PROXY);
        assertThat(other.accepted()).isZero();
        assertThat(reasons(3, DENIED)).singleElement().asString().endsWith("so only plain HTTP can pass");
    }

    @Test
    public void theAuthenticatorGivesThePassword() throws Exception {
        startProxy("BasicAuth user secret");
        select(TINYPROXY);
        SandboxPolicy policy = allowing("a.example.org");

        assertThat(output(policy, FETCH)).isEqualTo("failed");
        assertThat(reasons(1, FAILED)).singleElement().asString().endsWith("no password is set for it");
        authenticate("wrong");
        assertThat(output(policy, FETCH)).isEqualTo("failed");
        assertThat(clients).isEmpty();
        authenticate("secret");
        assertThat(output(policy, FETCH)).isEqualTo("a");
    }

    @Test
    public void proxiesAreTriedInOrderAndNeverPassedBy() throws Exception {
        startProxy();
        internet.tcp(PROXY, 2, socket -> {});
        Proxy unknown = proxy(Proxy.Type.HTTP, "unknown.test", 3128);
        Proxy down = proxy(Proxy.Type.HTTP, PROXY, 1);
        Proxy mute = proxy(Proxy.Type.SOCKS, PROXY, 2);
        SandboxPolicy policy = allowing("a.example.org");

        select(unknown, mute, down);
        assertThat(output(policy, FETCH)).isEqualTo("failed");
        assertThat(reported).containsExactly(unknown.address(), mute.address(), down.address());
        assertThat(reasons(1, FAILED)).containsExactly("the proxy 10.9.0.1:1: Connection refused");
        assertThat(clients).isEmpty();

        select(unknown, mute, down, TINYPROXY);
        assertThat(output(policy, FETCH)).isEqualTo("a");
        select(down, Proxy.NO_PROXY);
        assertThat(output(policy, FETCH)).isEqualTo("a");
        assertThat(clients).hasSize(2).containsOnlyOnce(PROXY).startsWith(PROXY);
    }

    @Test
    public void aNameThatOnlyTheProxyKnowsPassesButNoPrivateOne() throws Exception {
        internet.tcp(PROXY, 1080, ProxyContract::tellWhatSocksWasAskedFor);
        select(proxy(Proxy.Type.SOCKS, PROXY, 1080));
        internet.resolver().set("private.test", "10.1.2.3");
        internet.resolver().set("mixed.test", "203.0.113.1", "10.1.2.3");
        SandboxPolicy policy =
                with(Network.filtered().allow("*.test").hostService("service.example.org:443=private.test:5"));

        assertThat(output(policy, """
                        for name in unknown.test private.test mixed.test service.example.org; do
                            bash -c "cat </dev/tcp/$name/443" 2>/dev/null || echo reset
                        done
                        """)).isEqualTo("unknown.test:443\nreset\nreset\nprivate.test:5");

        assertThat(reasons(4, DENIED)).hasSize(2).allMatch(reason -> reason.contains("10.1.2.3 is not a public one"));
    }

    @Test
    public void theCommandGoesByItsEnvironment() throws Exception {
        startProxy("BasicAuth user secret");
        internet.https("b.example.org", exchange -> {
            clients.add(exchange.getRemoteAddress().getAddress().getHostAddress());
            text("b").handle(exchange);
        });

        assertThat(
                        Typed.output(
                                scratch,
                                "https_proxy=http://user:secret@" + PROXY + ":3128 no_proxy=b.example.org"
                                        + " cage run --allow-host '*.example.org' --"
                                        + " sh -c 'curl -s https://a.example.org/ https://b.example.org/; env | grep -c secret; :'"))
                .isEqualTo("ab0\n");

        assertThat(clients).hasSize(2).containsOnlyOnce(PROXY).startsWith(PROXY);
    }

    private List<String> reasons(int connections, Connection.Verdict verdict) throws InterruptedException {
        return awaitConnections(connections).stream()
                .filter(connection -> connection.verdict().equals(verdict))
                .map(connection -> connection.reason().orElseThrow())
                .toList();
    }

    private void startProxy(String... settings) throws Exception {
        Path configuration = Files.writeString(
                scratch.resolve("tinyproxy.conf"),
                "Listen %1$s\nBind %1$s\nPort 3128\nLogLevel Critical\n%2$s\n"
                        .formatted(PROXY, String.join("\n", settings)));
        Process proxy =
                spawn(new ProcessBuilder(assumeProgram("tinyproxy").toString(), "-d", "-c", configuration.toString()));
        closing(() -> proxy.destroyForcibly().waitFor());
        eventually(() -> assertThat(listens()).as("the proxy listens").isTrue());
    }

    private static boolean listens() {
        try (Socket probe = new Socket(PROXY, 3128)) {
            return probe.isConnected();
        } catch (IOException e) {
            return false;
        }
    }

    private static void tellWhatSocksWasAskedFor(Socket socket) throws IOException {
        DataInputStream in = new DataInputStream(socket.getInputStream());
        assertThat(in.readNBytes(3)).containsExactly(5, 1, 0);
        socket.getOutputStream().write(new byte[] {5, 0});
        assertThat(in.readNBytes(4)).containsExactly(5, 1, 0, 3);
        String asked = new String(in.readNBytes(in.read()), UTF_8) + ":" + in.readUnsignedShort();
        socket.getOutputStream().write(("\5\0\0\1\0\0\0\0\0\0" + asked + "\n").getBytes(UTF_8));
    }

    private static Proxy proxy(Proxy.Type type, String host, int port) {
        return new Proxy(type, InetSocketAddress.createUnresolved(host, port));
    }

    private void select(Proxy... proxies) {
        ProxySelector.setDefault(new ProxySelector() {
            @Override
            public List<Proxy> select(URI uri) {
                return uri.getScheme().equals("socket") ? List.of(Proxy.NO_PROXY) : List.of(proxies);
            }

            @Override
            public void connectFailed(URI uri, SocketAddress address, IOException failure) {
                reported.add(address);
            }
        });
    }

    private static void authenticate(String password) {
        Authenticator.setDefault(new Authenticator() {
            @Override
            protected PasswordAuthentication getPasswordAuthentication() {
                boolean ours = getRequestorType() == RequestorType.PROXY && PROXY.equals(getRequestingHost());
                return new PasswordAuthentication(ours ? "user" : "stranger", password.toCharArray());
            }
        });
    }
}
