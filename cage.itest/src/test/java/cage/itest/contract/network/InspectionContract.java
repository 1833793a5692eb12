package cage.itest.contract.network;

import static cage.api.Connection.Verdict.DENIED;
import static cage.itest.network.FakeInternet.reply;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Network;
import cage.itest.network.FakeServer;
import cage.itest.network.NetworkBase;
import cage.itest.network.StagedKeys;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.Before;
import org.junit.Test;

/** An allowed name does not lead to the other sites at its address. */
public class InspectionContract extends NetworkBase {
    private static final String ALLOWED = "a.example.org";

    private final List<String> served = new CopyOnWriteArrayList<>();

    @Before
    public void needCurl() {
        assumeProgram("curl");
    }

    @Test
    public void anotherServerNameIsRefusedOnAnyPort() throws Exception {
        internet.https(ALLOWED, this::site);
        internet.https(ALLOWED, 8443, StagedKeys.server(), this::site);
        String script = """
                for port in 443 8443; do
                    for name in A.example.org b.example.org 203.0.113.9; do
                        curl -sk --connect-to ::a.example.org:$port https://$name/ || echo reset
                    done
                done
                """;

        assertThat(onHost(script)).as("the control").doesNotContain("reset");
        served.clear();
        assertThat(output(allowing(ALLOWED, ALLOWED + ":8443"), script))
                .isEqualTo("ok\nreset\nreset\nok\nreset\nreset");

        assertThat(served).containsExactly("A.example.org", "A.example.org");
        assertThat(denials(6))
                .hasSize(4)
                .containsOnly(
                        "the TLS server name \"b.example.org\" differs from a.example.org",
                        "the TLS hello has no server name");
    }

    @Test
    public void aHandshakeWithARetryCompletes() throws Exception {
        assumeProgram("openssl");
        Process server = spawn(
                new ProcessBuilder("sh", "-c", """
                openssl req -x509 -newkey ed25519 -nodes -subj /CN=server -keyout key.pem -out certificate.pem 2>/dev/null
                exec openssl s_server -accept %s:443 -key key.pem -cert certificate.pem -groups X25519 -rev
                """.formatted(internet.addressOf(ALLOWED))).directory(scratch.toFile()));
        closing(() -> server.destroyForcibly().waitFor());
        assertThat(server.inputReader().lines().anyMatch("ACCEPT"::equals)).isTrue();

        // The first hello has a key share only for a group that the server does not accept.
        assertThat(output(allowing(ALLOWED), """
                        printf 'ko\\nCLOSE\\n' | openssl s_client -connect a.example.org:443 -groups P-256:X25519 -msg -ign_eof 2>&1 |
                            grep -oE 'ClientHello|^ok'
                        """)).isEqualTo("ClientHello\nClientHello\nok");
    }

    @Test
    public void eachRequestOfAConnectionIsJudged() throws Exception {
        internet.http(ALLOWED, 80, this::site);
        String script = """
                again='--next -sw %{num_connects}\\n http://a.example.org/'
                curl -s --http2 http://a.example.org/ $again -T - $again -H Host:b.example.org <<END || echo reset
                a body in chunks
                END
                """;

        assertThat(onHost(script)).as("the control").startsWith("ok\nok\n0\nok\n0");
        served.clear();
        assertThat(output(allowing(ALLOWED + ":80"), script))
                .startsWith("ok\nok\n0\n")
                .endsWith("reset");

        assertThat(served).containsExactly(ALLOWED, ALLOWED);
        // curl sends a request again when a connection that it had kept is reset.
        assertThat(denials(2)).containsOnly("the Host header \"b.example.org\" differs from a.example.org");
    }

    @Test
    public void http2WithoutTlsReachesOnlyAHostService() throws Exception {
        internet.tcp(ALLOWED, 80, FakeServer.ECHO);
        Network network = Network.filtered().allow(ALLOWED + ":80").hostService("service.test:80=a.example.org:80");

        assertThat(output(with(network), """
                        for name in a.example.org service.test; do
                            bash -c "exec <>/dev/tcp/$name/80; printf 'PRI * HTTP/2.0\\r\\n' >&0; head -c 14" 2>/dev/null ||
                                echo reset
                        done
                        """)).isEqualTo("reset\nPRI * HTTP/2.0");

        assertThat(denials(2)).containsExactly("HTTP/2 without TLS passes only to a host service");
    }

    private void site(HttpExchange exchange) throws IOException {
        exchange.getRequestBody().readAllBytes();
        served.add(exchange.getRequestHeaders().getFirst("Host"));
        reply(exchange, 200, "ok\n".getBytes(UTF_8));
    }

    private List<String> denials(int connections) throws InterruptedException {
        return awaitConnections(connections).stream()
                .filter(connection -> connection.verdict().equals(DENIED))
                .map(connection -> connection.reason().orElseThrow())
                .toList();
    }
}
