package cage.gateway.inspect.impl;

import static cage.gateway.inspect.impl.Hellos.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class PlainScannerTest {
    static Stream<String> protocols() {
        return Stream.of(
                "ping",
                "QUIT\r\n",
                "GET key\r\nGET /path\r\n",
                "*2\r\n$3\r\nGET\r\n$3\r\nkey\r\n",
                "SSH-2.0-OpenSSH_9.2p1 Debian-2\r\n\0\0\5\334",
                "EHLO client.test\r\nQUIT\r\n",
                "{\"line\":\"GET / HTTP/1.1\"}\n",
                "203.0.113.9 - - \"GET / HTTP/1.1\" 200\n",
                "OPTIONS rtsp://api.example.org/ RTSP/1.0\r\n\r\n",
                bytes("00000008 04d2162f"),
                bytes("80010001 00000004"),
                bytes("15"),
                bytes("80"));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("protocols")
    void eachByteOfAnotherProtocolPassesAtOnce(String sent) {
        for (int port : new int[] {80, 443, 6379}) {
            Inspected connection = Inspected.port(port).answer("220 ready\r\n");
            assertThat(connection.atSandbox()).isEqualTo("220 ready\r\n");
            for (int i = 1; i <= sent.length(); i++) {
                assertThat(connection.send(sent.substring(i - 1, i)).atServer()).isEqualTo(sent.substring(0, i));
            }
            assertThat(connection.end().serverSawEnd()).isTrue();
        }
    }

    @Test
    void aMessageWhoseLengthStartsLikeARecordPasses() {
        String mongo = bytes("16010000 07000000 00000000 dd070000");
        assertThat(Inspected.port(27017).send(mongo).atServer()).isEqualTo(mongo);
        for (String low : new String[] {"14", "15", "16", "17", "18"}) {
            String message = bytes(low + "030000 01000000 00000000");
            assertThat(Inspected.port(27017).send(message).atServer()).isEqualTo(message);
            assertThat(Inspected.port(443).send(message).refusal()).contains("TLS");
        }
        assertThat(Inspected.port(27017).send("\26").atServer()).isEqualTo("\26");
        assertThat(Inspected.port(443).send("\26").end().atServer()).isEqualTo("\26");
    }

    @ParameterizedTest(name = "{index}")
    @ValueSource(
            strings = {
                "GET http://other.test/\r\n",
                "GET http://other.test/",
                "nonsense\r\nGET / HTTP/1.1\r\nhost : other.test\r\n\r\n",
                "\0\0\0\11user\0GET / HTTP/1.1\r\nHost: other.test\r\n\r\n",
                "CONNECT\nhost:/\n\n\0",
                "PROXY UNKNOWN\r\n",
                "\r\n\r\n\0\r\nQUIT\n"
            })
    void aDoubtIsSettledAgainstTheSandboxOnlyOnAWebPort(String sent) {
        assertThat(Inspected.port(80).send(sent).end().refusal()).isNotEmpty();
        assertThat(Inspected.port(443).send(sent).end().refusal()).isNotEmpty();
        assertThat(Inspected.port(6379).send(sent).end().atServer()).isEqualTo(sent);
    }

    @Test
    void onAWebPortNoLineIsTooLongToBeARequest() {
        String sent = "GET /" + "x".repeat(PlainScanner.MAX_HEAD) + " HTTP/1.1\r\nHost: other.test\r\n\r\n";
        assertThat(Inspected.port(80).send(sent).refusal()).contains("differs");
    }
}
