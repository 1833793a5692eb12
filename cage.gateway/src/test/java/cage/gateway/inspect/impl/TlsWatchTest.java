package cage.gateway.inspect.impl;

import static cage.gateway.inspect.impl.Hellos.ACCEPTED;
import static cage.gateway.inspect.impl.Hellos.CHANGE_CIPHER_SPEC;
import static cage.gateway.inspect.impl.Hellos.bytes;
import static cage.gateway.inspect.impl.Hellos.extension;
import static cage.gateway.inspect.impl.Hellos.hello;
import static cage.gateway.inspect.impl.Hellos.helloFor;
import static cage.gateway.inspect.impl.Hellos.record;
import static cage.gateway.inspect.impl.Hellos.records;
import static cage.gateway.inspect.impl.Hellos.serverName;
import static cage.gateway.inspect.impl.Hellos.vector;
import static cage.gateway.inspect.impl.Inspected.HOST;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TlsWatchTest {
    private static final String OTHER = "www.example.org";
    private static final String DIFFERS = "the TLS server name \"www.example.org\" differs from api.example.org";

    private static void assertPasses(Inspected connection, String sent) {
        assertThat(connection.send(sent).refusal()).isEmpty();
        assertThat(connection.atServer()).isEqualTo(sent);
    }

    private static void assertRefused(Inspected connection, String sent, String reason) {
        assertThat(connection.send(sent).refusal()).contains(reason);
        assertThat(connection.atServer()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"curl", "node", "python"})
    void judgesTheHelloOfARealClient(String client) throws Exception {
        String hello = Hellos.captured(client);
        assertPasses(Inspected.port(443), hello);
        assertRefused(Inspected.port(443), hello.replace(HOST, OTHER), DIFFERS);
        assertRefused(Inspected.port(5432), hello.replace(HOST, OTHER), DIFFERS);
    }

    @ParameterizedTest
    @ValueSource(strings = {"TLSv1.2", "TLSv1.3"})
    void judgesTheHelloOfTheJdk(String protocol) throws Exception {
        assertPasses(Inspected.port(443), jdkHello(protocol, HOST));
        assertRefused(Inspected.port(443), jdkHello(protocol, OTHER), DIFFERS);
        assertRefused(Inspected.port(443), jdkHello(protocol, "203.0.113.1"), "has no server name");
    }

    private static String jdkHello(String protocol, String host) throws Exception {
        SSLEngine engine = SSLContext.getDefault().createSSLEngine(host, 443);
        engine.setUseClientMode(true);
        engine.setEnabledProtocols(new String[] {protocol});
        ByteBuffer out = ByteBuffer.allocate(engine.getSession().getPacketBufferSize());
        engine.wrap(ByteBuffer.allocate(0), out);
        return ISO_8859_1.decode(out.flip()).toString();
    }

    @Property(tries = 200, seed = "1")
    void anyRecordsAndSegmentsGiveOneVerdict(
            @ForAll @IntRange(min = 1, max = 3000) int recordSize, @ForAll @IntRange(min = 1, max = 3000) int segment) {
        String postQuantumShare = extension(51, "k".repeat(1600));
        String greasedEncryptedHello = extension(0xfe0d, "e".repeat(250));
        String hello = hello(extension(0x0a0a, ""), postQuantumShare, greasedEncryptedHello, serverName(HOST));

        assertPasses(Inspected.port(443).inPiecesOf(() -> segment), records(hello, recordSize));
        assertPasses(Inspected.port(8443).inPiecesOf(() -> segment), records(hello, recordSize));
        assertRefused(
                Inspected.port(443).inPiecesOf(() -> segment),
                records(hello.replace(HOST, OTHER), recordSize),
                DIFFERS);
    }

    @Test
    void onAnotherPortOnlyWhatCouldBePlainGoesAhead() {
        Inspected connection = Inspected.port(8443).inPiecesOf(() -> 1).send(helloFor(OTHER));
        assertThat(connection.refusal()).isEqualTo(DIFFERS);
        assertThat(connection.atServer()).isEqualTo(bytes("1603"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"API.Example.ORG", "api.example.org."})
    void passesAnotherSpelling(String name) {
        assertPasses(Inspected.port(443), helloFor(name));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ".", HOST + "..", HOST + "\0.test", HOST + ":443", "x" + HOST, "\33[2J\n\233"})
    void refusesANameThatIsAlmostTheSame(String name) {
        Inspected connection = Inspected.port(443);
        assertRefused(connection, helloFor(name), "differs from");
        assertThat(connection.refusal()).matches("[ -~]+");
    }

    @Test
    void quotesOnlyTheStartOfALongName() {
        assertThat(Inspected.port(443).send(helloFor("x".repeat(9000))).refusal())
                .hasSizeBetween(100, 200);
    }

    @Test
    void onlyAHostServiceDoesWithoutAName() {
        String ssl2 = bytes("802e 01 0301 0015 0000 0010");
        for (String nameless : new String[] {record(22, hello()), ssl2, bytes("802e 01 03ff")}) {
            assertRefused(Inspected.port(8443), nameless, "has no server name");
            assertPasses(Inspected.hostService(), nameless);
        }
        assertRefused(Inspected.hostService(), helloFor(OTHER), DIFFERS);
    }

    static Stream<String> ambiguous() {
        String good = hello(serverName(HOST));
        String entry = "\0" + vector(2, HOST);
        return Stream.of(
                record(22, hello(serverName(HOST), serverName(OTHER))),
                record(22, hello(serverName(HOST), extension(43, ""), extension(43, ""))),
                record(22, hello(extension(0, vector(2, entry + "\0" + vector(2, OTHER))))),
                record(22, hello(extension(0, vector(2, entry) + "\0" + vector(2, OTHER)))),
                record(22, hello(extension(0, vector(2, "\1" + vector(2, HOST))))),
                record(22, hello(serverName(HOST), "\0")),
                record(22, "\1" + vector(3, good.substring(4) + serverName(OTHER))),
                record(22, good + hello(serverName(OTHER))),
                record(22, "\0\0\0\0") + helloFor(OTHER),
                record(22, "") + helloFor(OTHER),
                record(21, "\1\132") + helloFor(OTHER),
                bytes("15 0000 0002 015a") + helloFor(OTHER),
                CHANGE_CIPHER_SPEC + helloFor(OTHER),
                record(22, good.substring(0, 9)) + record(21, "\1\132") + record(22, good.substring(9)),
                bytes("16 0300 0000") + helloFor(OTHER),
                bytes("16 0300") + helloFor(OTHER).substring(3),
                bytes("16 0000") + helloFor(OTHER).substring(3),
                bytes("16 03ff") + helloFor(OTHER).substring(3));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("ambiguous")
    void refusesWhatServersCouldReadDifferently(String sent) {
        assertRefused(Inspected.port(8443), sent, "TLS");
    }

    @Test
    void boundsAHello() {
        String large = hello(extension(21, "\0".repeat(16_000)), serverName(HOST));
        assertPasses(Inspected.port(443), records(large, 16_384));
        assertRefused(Inspected.port(443), records(large, 16), "the TLS hello is over 16384 bytes");
    }

    @Test
    void refusesAHelloThatIsCutShort() {
        Inspected connection =
                Inspected.port(443).send(helloFor(HOST).substring(0, 40)).end();
        assertThat(connection.refusal()).isEqualTo("the TLS hello is cut short");
        assertThat(connection.atServer()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7, 1000})
    void judgesTheHelloAfterARetryRequest(int size) throws Exception {
        String first = helloFor(HOST) + CHANGE_CIPHER_SPEC + record(23, "early data");
        String retry = records(Hellos.retryRequest(), size) + CHANGE_CIPHER_SPEC;

        Inspected honest = Inspected.port(443).inPiecesOf(() -> size);
        honest.send(first).answer(retry).send(helloFor(HOST)).answer(ACCEPTED).send("anything");
        assertThat(honest.atServer()).isEqualTo(first + helloFor(HOST) + "anything");
        assertThat(honest.atSandbox()).isEqualTo(retry + ACCEPTED);

        Inspected turning = Inspected.port(443).inPiecesOf(() -> size);
        assertThat(turning.send(first).answer(retry).send(helloFor(OTHER)).refusal())
                .isEqualTo(DIFFERS);
        assertThat(turning.atServer()).isEqualTo(first);
    }

    @Test
    void judgesASecondHelloThatDoesNotWait() {
        Inspected connection = Inspected.port(443).send(helloFor(HOST) + helloFor(OTHER));
        assertThat(connection.refusal()).isEqualTo(DIFFERS);
        assertThat(connection.atServer()).isEqualTo(helloFor(HOST));
    }

    @Test
    void passesTheRestOfAHandshakeOnceTheServerHasAccepted() {
        String keyExchange = record(22, "\20" + vector(3, "key"));
        Inspected connection = Inspected.port(443).answeringAtOnce(ACCEPTED);
        connection.send(helloFor(HOST)).send(keyExchange).end();
        assertThat(connection.atServer()).isEqualTo(helloFor(HOST) + keyExchange);
        assertThat(connection.serverSawEnd()).isTrue();

        assertThat(Inspected.port(443).send(helloFor(HOST) + keyExchange).refusal())
                .isEqualTo("the TLS hello is malformed");
    }
}
