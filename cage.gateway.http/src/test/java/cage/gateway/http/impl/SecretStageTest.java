package cage.gateway.http.impl;

import static cage.gateway.http.impl.FilterPair.GET;
import static cage.gateway.http.impl.FilterPair.STARS;
import static cage.gateway.http.impl.FilterPair.VALUE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Network;
import cage.api.Secret;
import cage.gateway.spi.DeniedException;
import cage.gateway.spi.Stage;
import cage.gateway.spi.Vault;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.List;
import java.util.Set;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SecretStageTest {
    private static final String API = "api.example.org";
    private static final String OTHER = "other.example.org";
    private static final List<Secret> SECRETS = Network.filtered()
            .secret("TOKEN@" + API, VALUE)
            .secret("KEY@" + OTHER, FilterPair.KEY)
            .secrets();

    private static Engines internet;
    private static Vault vault;

    private TlsPeer client;
    private TlsPeer server;
    private Stage stage;
    private int piece = 64 << 10;

    @BeforeAll
    static void trustTheInternet(@TempDir Path folder) throws Exception {
        Authority authority = Authority.create(Set.of(API, OTHER));
        internet = new Engines(authority);
        try (OutputStream out = Files.newOutputStream(folder.resolve("cacerts"))) {
            storeOf(authority.certificate()).store(out, new char[0]);
        }
        System.setProperty("javax.net.ssl.trustStore", folder.resolve("cacerts").toString());
        vault = new Vaults().create(SECRETS);
    }

    @AfterAll
    static void restoreTrust() {
        System.clearProperty("javax.net.ssl.trustStore");
    }

    @ParameterizedTest
    @CsvSource({"TLSv1.3,TLSv1.3,1", "TLSv1.2,TLSv1.2,1", "TLSv1.3,TLSv1.2,65536", "TLSv1.2,TLSv1.3,65536"})
    void theServerGetsTheValueAndTheSandboxStars(String inner, String outer, int size) throws Exception {
        piece = size;
        SSLEngine engine = internet.towardsSandbox(API);
        engine.setEnabledProtocols(new String[] {outer});
        connect(vault, inner, engine);
        assertThat(List.of(client.protocol(), server.protocol())).containsOnly("http/1.1");

        for (int i = 0; i < 2; i++) {
            assertThat(send(GET + "Authorization: " + vault.placeholders().get("TOKEN") + "\r\n\r\n"))
                    .contains("Authorization: " + VALUE + "\r\n");
            assertThat(answer("HTTP/1.1 200 OK\r\nContent-Length: 14\r\n\r\n" + VALUE))
                    .endsWith("\r\n\r\n" + STARS);
        }
        server.tls.close();
        settle();
        assertThat(client.tls.hasPeerClosed()).isTrue();
        assertThat(client.ended).isTrue();
    }

    @Test
    void aHostGetsNoValueOfAnotherAndShowsNone() throws Exception {
        connect();
        String placeholder = vault.placeholders().get("KEY");

        assertThat(send(GET + "Authorization: " + placeholder + "\r\n\r\n")).contains(placeholder);
        assertThat(answer("HTTP/1.1 200 " + FilterPair.KEY + "\r\n\r\n")).startsWith("HTTP/1.1 200 *****");
    }

    @Test
    void aStrangerOrAnotherHostIsRefusedBeforeTheSandboxHasASession() throws Exception {
        Engines stranger = new Engines(Authority.create(Set.of(API)));
        for (SSLEngine engine : List.of(stranger.towardsSandbox(API), internet.towardsSandbox(OTHER))) {
            assertThatThrownBy(() -> connect(vault, "TLSv1.3", engine))
                    .isInstanceOf(DeniedException.class)
                    .hasMessageStartingWith("the server's certificate is not trusted: ");
            assertThat(client.tls.isEstablished()).isFalse();
        }
    }

    @Test
    void plainHttpIsRefused() {
        assertThatThrownBy(() -> vault.open(API, 443).fromSandbox(Unpooled.wrappedBuffer(Tape.bytes(GET))))
                .isInstanceOf(DeniedException.class)
                .hasMessageContaining("only HTTPS");
    }

    @Test
    void largeBodiesPassAsTheyCome() throws Exception {
        connect();
        String block = "0123456789abcde\n".repeat(1 << 14);
        String length = "Content-Length: " + (8L << 30) + "\r\n\r\n";
        send(GET.replace("GET", "PUT") + length);
        answer("HTTP/1.1 200 OK\r\n" + length);

        for (int i = 0; i < 4; i++) {
            assertThat(send(block)).isEqualTo(block);
            assertThat(answer(block)).isEqualTo(block);
        }
    }

    @Test
    void aResponseFollowsAHalfCloseOfEitherKind() throws Exception {
        for (boolean notifies : List.of(true, false)) {
            connect();
            send(GET + "\r\n");
            if (notifies) {
                client.tls.close();
            } else {
                client.shutDown();
            }
            settle();
            assertThat(server.ended).isTrue();
            assertThat(server.tls.hasPeerClosed()).isEqualTo(notifies);

            assertThat(answer("HTTP/1.1 200 OK\r\n\r\nlate\ns")).endsWith("late\n");
            server.shutDown();
            settle();
            assertThat(client.heard.take()).isEqualTo("s");
            assertThat(client.ended).isTrue();
            assertThat(client.tls.hasPeerClosed())
                    .as("a cut is not passed off as an end")
                    .isFalse();
        }
    }

    @Test
    void endlessKeyUpdatesAreRefused() throws Exception {
        connect();

        assertThatThrownBy(() -> {
                    for (int i = 0; i < 100; i++) {
                        client.renewKeys();
                        client.turn(piece);
                    }
                })
                .hasMessageContaining("too many TLS handshakes");
    }

    @Test
    void endlessRecordsThatNeedNoAnswerAreRefused() throws Exception {
        greet(vault, "TLSv1.3", internet.towardsSandbox(API));
        client.splinter();

        assertThatThrownBy(this::settle).isInstanceOf(DeniedException.class).hasMessageContaining("empty records");
    }

    @Test
    void aConnectionKeepsOnlyItsUnfinishedHeads() throws Exception {
        String big = "x".repeat(65_000);
        String length = "Content-Length: " + big.length() + "\r\n\r\n";
        String post = GET.replace("GET /", "POST /" + big);
        connect();

        send(post + length + big);
        answer("HTTP/1.1 200 " + big + "\r\n" + length + big);
        assertThat(KeptBytes.of(stage)).isLessThan(1 << 10);

        send(post + "Transfer-Encoding: chunked\r\n\r\n0\r\na: " + big);
        answer("HTTP/1.1 200 OK\r\na: " + big.substring(30_000) + "\r\nb: " + big.substring(35_000));
        assertThat(KeptBytes.of(stage)).isBetween(2 * big.length(), 2 * MessageFilter.LONGEST_HEAD + (1 << 10));
    }

    @Test
    void aSandboxHasOnlySoManyConnectionsAndAClosedOneMakesRoom() throws Exception {
        Vault full = new Vaults().create(SECRETS);
        Stage first = begun(full);
        for (int i = 1; i < SandboxVault.MOST_CONNECTIONS; i++) {
            begun(full);
        }

        assertThatThrownBy(() -> begun(full)).isInstanceOf(DeniedException.class);
        first.close();
        connect(full, "TLSv1.3", internet.towardsSandbox(API));
        assertThat(client.tls.isEstablished()).isTrue();
    }

    private static Stage begun(Vault through) throws Exception {
        Stage begun = through.open(API, 443);
        Stage.chain(List.of(begun, new TlsPeer(internet.towardsSandbox(API))));
        begun.fromSandbox(Unpooled.wrappedBuffer(new byte[] {22}));
        return begun;
    }

    @Test
    void aRestoredVaultServesTheSameSandbox() throws Exception {
        Vault restored = new Vaults().restore(SECRETS, vault.save());
        connect(restored, "TLSv1.3", internet.towardsSandbox(API));

        assertThat(restored.authority()).isEqualTo(vault.authority());
        assertThat(send(GET + "Authorization: " + vault.placeholders().get("TOKEN") + "\r\n\r\n"))
                .contains(VALUE);
    }

    private void connect() throws Exception {
        connect(vault, "TLSv1.3", internet.towardsSandbox(API));
    }

    private void connect(Vault through, String protocol, SSLEngine outer) throws Exception {
        greet(through, protocol, outer);
        settle();
    }

    private void greet(Vault through, String protocol, SSLEngine outer) throws Exception {
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(storeOf(through.authority()));
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        SSLEngine engine = context.createSSLEngine(API, 443);
        engine.setUseClientMode(true);
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setProtocols(new String[] {protocol});
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        parameters.setApplicationProtocols(new String[] {"h2", "http/1.1"});
        engine.setSSLParameters(parameters);

        client = new TlsPeer(engine);
        server = new TlsPeer(outer);
        stage = through.open(API, 443);
        Stage.chain(List.of(client, stage, server));
        client.tls.begin();
    }

    private String send(String text) throws IOException {
        client.say(text);
        settle();
        return server.heard.take();
    }

    private String answer(String text) throws IOException {
        server.say(text);
        settle();
        return client.heard.take();
    }

    private void settle() throws IOException {
        boolean busy = true;
        while (busy) {
            busy = client.turn(piece) | server.turn(piece);
        }
    }

    private static KeyStore storeOf(X509Certificate authority) throws Exception {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setCertificateEntry("authority", authority);
        return store;
    }
}
