package cage.gateway.inspect.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class HttpWatchTest {
    private static final String HOST = "Host: api.example.org\r\n";
    private static final String GET = "GET / HTTP/1.1\r\n" + HOST;
    private static final String POST = "POST / HTTP/1.1\r\n" + HOST;
    private static final String CHUNKED = POST + "Transfer-Encoding: chunked\r\n\r\n";
    private static final String FOREIGN = "GET / HTTP/1.1\r\nHost: other.test\r\n\r\n";
    private static final String DIFFERS = "the Host header \"other.test\" differs from api.example.org";
    private static final String UPGRADE = GET + "Connection: Upgrade\r\nUpgrade: WebSocket\r\n\r\n";
    private static final String SWITCHING = "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n";
    private static final String FRAME = "\201\202\0\0\0\0hi";

    private static String withLength(String head, String body) {
        return head + "Content-Length: " + body.length() + "\r\n\r\n" + body;
    }

    /** One that gets whole writes, and one that gets single bytes. */
    private static List<Inspected> connections(int port) {
        return List.of(Inspected.port(port), Inspected.port(port).inPiecesOf(() -> 1));
    }

    static Stream<String> wellFormed() {
        return Stream.of(
                GET + "\r\n",
                "\r\n" + GET + "\r\n\r\n" + GET + "\r\n\r\n",
                "GET / HTTP/1.1\r\nhOST:\tAPI.example.org.:8080 \r\nX:\r\nX-Name:  \303\240 \r\n\r\n",
                "GET /?q=\303\240 HTTP/1.0\r\n\r\n",
                "GET / HTTP/1.0\n\nGET / HTTP/1.1\nHost: api.example.org\n\n",
                "OPTIONS * HTTP/1.1\r\n" + HOST + "\r\n",
                "GET http://api.example.org:8080?a@b HTTP/1.1\r\n" + HOST + "\r\n",
                "GET /" + "p".repeat(70_000) + " HTTP/1.1\r\n" + HOST + "Cookie: " + "c".repeat(70_000) + "\r\n\r\n",
                withLength(POST, FOREIGN) + withLength(POST, "") + GET + "\r\n",
                withLength(GET, "{\"query\": 1}"),
                withLength(POST + "Expect: 100-continue\r\n", "some text\n"),
                CHUNKED + "24;a=\"b c\"\r\n" + FOREIGN + "\r\n00A\r\n0123456789\r\n0\r\nDigest: x\r\n\r\n" + GET
                        + "\r\n");
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("wellFormed")
    void passesRequestsAsTheyWereSentAndJudgesTheNext(String sent) {
        for (Inspected connection : connections(8080)) {
            assertThat(connection.send(sent).refusal()).isEmpty();
            assertThat(connection.atServer()).isEqualTo(sent);
            assertThat(connection.send(FOREIGN).refusal()).isEqualTo(DIFFERS);
            assertThat(sent + "GET / HTTP/1.1\r\n").startsWith(connection.atServer());
        }
    }

    static Stream<Arguments> refused() {
        return Stream.of(
                arguments(FOREIGN, DIFFERS),
                arguments("\r\n".repeat(PlainScanner.MAX_HEAD / 2 + 1) + FOREIGN, DIFFERS),
                arguments("GET / HTTP/1.1\r\nHost: api.example.org:81\r\n\r\n", "differs from api.example.org:8080"),
                arguments("GET / HTTP/1.1\r\nHost: api.example.org:8080@other.test\r\n\r\n", "differs"),
                arguments("GET / HTTP/1.1\r\nHost:\r\n\r\n", "differs"),
                arguments("GET / HTTP/1.1\r\n\r\n", "no Host header"),
                arguments(GET + HOST + "\r\n", "two Host headers"),
                arguments(GET + " other.test\r\n\r\n", "folded"),
                arguments(GET + "Host : other.test\r\n\r\n", "not a token"),
                arguments(GET + "Host\r\n\r\n", "no colon"),
                arguments(GET + "X: a\nHost: other.test\r\n\r\n", "CR LF"),
                arguments(GET + "X: a\rHost: other.test\r\n\r\n", "CR LF"),
                arguments(GET + "X: a\0\r\n\r\n", "control character"),
                arguments(GET + "x".repeat(600) + ": a\r\n\r\n", "too long"),
                arguments("GET http://other.test/ HTTP/1.1\r\n" + HOST + "\r\n", "host \"other.test\" differs"),
                arguments("GET http://api.example.org@other.test/ HTTP/1.1\r\n" + HOST + "\r\n", "differs"),
                arguments("GET http://api.example.org#@other.test/ HTTP/1.1\r\n" + HOST + "\r\n", "differs"),
                arguments("GET @other.test/ HTTP/1.1\r\n" + HOST + "\r\n", "target is malformed"),
                arguments("CONNECT other.test:443 HTTP/1.1\r\n" + HOST + "\r\n", "CONNECT"),
                arguments("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "HTTP/2"),
                arguments("GET / HTTP/1.1\nHost: other.test\n\n", DIFFERS),
                arguments("POST / HTTP/1.0\nContent-Length: 1\n\n", "CR LF"),
                arguments("GET / HTTP/1.2\r\n" + HOST + "\r\n", "first line"),
                arguments("GET / http/1.1\r\n" + HOST + "\r\n", "first line"),
                arguments("GET\t/\tHTTP/1.1\r\n" + HOST + "\r\n", "first line"),
                arguments("GET  /  HTTP/1.1\r\n" + HOST + "\r\n", "first line"),
                arguments("GET /a b HTTP/1.1\r\n" + HOST + "\r\n", "first line"),
                arguments("\0 " + GET + "\r\n", "first line"),
                arguments("GET /\r\nHost: other.test\r\n\r\n", "a Host header follows"),
                arguments("G(T / HTTP/1.1\r\nHost: other.test\r\n\r\n", "a Host header follows"),
                arguments(GET + "\r\nGET /\r\n\r\n", "not a request"),
                arguments(POST + "Content-Length: 1\r\nContent-Length: 1\r\n\r\n", "more than one"),
                arguments(POST + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", "more than one"),
                arguments(POST + "Transfer-Encoding: chunked\r\nContent-Length: 1\r\n\r\n", "more than one"),
                arguments(POST + "Transfer-Encoding: chunked, identity\r\n\r\n", "not chunked"),
                arguments(POST + "Transfer_Encoding: chunked\r\n\r\n", "underscore"),
                arguments(POST + "Content-Length: +1\r\n\r\n", "not a number"),
                arguments(POST + "Content-Length: 010\r\n\r\n", "octal"),
                arguments(POST + "Content-Length: 18446744073709551617\r\n\r\n", "not a number"),
                arguments(POST + "Connection: close, content-length\r\n\r\n", "Connection lists"),
                arguments("POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n", "no chunks"),
                arguments(CHUNKED + "0x1\r\n", "not a number"),
                arguments(CHUNKED + "10000000000000001\r\n", "not a number"),
                arguments(CHUNKED + "1;a\nb\r\n", "CR LF"),
                arguments(CHUNKED + "1;a=\"\r\n", "open quote"),
                arguments(CHUNKED + "1\r\nab\r\n", "longer than its size"),
                arguments(CHUNKED + "0\r\nHost: other.test\r\n\r\n", "trailers"),
                arguments(withLength(GET, FOREIGN), "another request"),
                arguments(withLength(POST + "Expect: 100-continue\r\n", FOREIGN), "another request"));
    }

    @ParameterizedTest(name = "{index}: {1}")
    @MethodSource("refused")
    void refusesBeforeTheServerHasItAll(String sent, String reason) {
        for (Inspected connection : connections(8080)) {
            assertThat(connection.send(sent).refusal()).contains(reason);
            assertThat(connection.atServer()).hasSizeLessThan(sent.length()).doesNotContain("Host: other");
        }
    }

    @Test
    void aHeadReachesTheServerWhileTheClientWaitsToContinue() {
        String head = POST + "Expect: 100-continue\r\nContent-Length: 2\r\n\r\n";
        Inspected connection = Inspected.port(80).send(head);
        assertThat(connection.atServer()).isEqualTo(head);
        connection.answer("HTTP/1.1 100 Continue\r\n\r\n").send("ok").end();
        assertThat(connection.atServer()).isEqualTo(head + "ok");
        assertThat(connection.serverSawEnd()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET / HTTP/1.1", "GET / HTTP/1.1\r\nHost: other.test", GET, CHUNKED + "0\r\nHost"})
    void theEndOfTheStreamDoesNotEndAHead(String sent) {
        Inspected connection = Inspected.port(80).send(sent).end();
        assertThat(connection.refusal()).isEqualTo("the HTTP request is cut short");
        assertThat(connection.serverSawEnd()).isFalse();
    }

    @Test
    void aHostServiceTakesHttp2AndNoHostButNoOtherHost() {
        for (String sent : List.of("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4", "GET / HTTP/1.1\r\n\r\n")) {
            assertThat(Inspected.hostService().send(sent).atServer()).isEqualTo(sent);
        }
        assertThat(Inspected.hostService().send(FOREIGN).refusal()).isEqualTo(DIFFERS);
    }

    @Test
    void aWebSocketIsUnreadOnceTheServerHasSwitched() {
        String earlier = "HEAD / HTTP/1.1\r\n" + HOST + "\r\n" + GET + "\r\n" + GET + "\r\n" + GET + "\r\n";
        String answers = "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n"
                + "HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n"
                + "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n"
                + "HTTP/1.1 200 OK\nContent-Length: 2\n\nok"
                + SWITCHING
                + FRAME;
        for (Inspected connection : connections(80)) {
            connection.send(earlier + UPGRADE).answer(answers).send(FRAME + FOREIGN);
            assertThat(connection.atServer()).isEqualTo(earlier + UPGRADE + FRAME + FOREIGN);
            assertThat(connection.atSandbox()).isEqualTo(answers);
        }
    }

    @Test
    void earlyFramesAndTheEndWaitForTheAnswer() {
        Inspected connection = Inspected.port(80).send(UPGRADE + FRAME).end();
        assertThat(connection.atServer()).isEqualTo(UPGRADE);
        assertThat(connection.serverSawEnd()).isFalse();
        assertThat(connection.answer(SWITCHING).atServer()).isEqualTo(UPGRADE + FRAME);
        assertThat(connection.serverSawEnd()).isTrue();

        assertThat(Inspected.port(80)
                        .answeringAtOnce(SWITCHING)
                        .send(UPGRADE + FRAME)
                        .atServer())
                .isEqualTo(UPGRADE + FRAME);
        assertThat(Inspected.port(80).send(UPGRADE + FOREIGN).serverEnds().refusal())
                .isEqualTo(DIFFERS);
        assertThat(Inspected.port(80)
                        .send(UPGRADE + "x".repeat(HttpWatch.MAX_EARLY + 1))
                        .refusal())
                .contains("before an upgrade's answer");
    }

    static Stream<Arguments> notSwitched() {
        String declined = withLength("HTTP/1.1 400 Bad Request\r\n", "");
        return Stream.of(
                arguments(UPGRADE, declined),
                arguments(UPGRADE, withLength("HTTP/1.1 200 OK\r\n", SWITCHING)),
                arguments(GET + "\r\n" + UPGRADE, withLength("HTTP/1.1 200 OK\r\n", SWITCHING) + declined),
                arguments(GET + "\r\n" + UPGRADE, "HTTP/1.1 200 OK\r\n\r\n" + SWITCHING),
                arguments(GET + "\r\n" + UPGRADE, "nonsense\r\n\r\n" + SWITCHING),
                arguments(GET + "\r\n", SWITCHING),
                arguments(GET + "Upgrade: h2c\r\n\r\n", SWITCHING),
                arguments((GET + "\r\n").repeat(1024) + UPGRADE, declined.repeat(1024) + SWITCHING));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("notSwitched")
    void nothingElseOpensAWayRound(String sent, String answer) {
        Inspected patient = Inspected.port(80).send(sent).answer(answer).send(FOREIGN);
        Inspected hasty = Inspected.port(80).send(sent + FOREIGN).answer(answer);
        for (Inspected connection : List.of(patient, hasty)) {
            assertThat(connection.refusal()).isEqualTo(DIFFERS);
            assertThat(connection.atServer()).doesNotContain("other.test");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"h2c", "websocket, h2c", "TLS/1.2"})
    void theServerIsNotOfferedAProtocolThatNamesHostsAnew(String offer) {
        String before = GET + "Connection: Upgrade, HTTP2-Settings\r\nHTTP2-Settings: AAEAAEAA\r\n";
        String after = "User-Agent: Java-http-client/17\r\n\r\n";
        for (Inspected connection : connections(80)) {
            connection.send(before + "Upgrade: " + offer + "\r\n" + after);
            assertThat(connection.atServer()).isEqualTo(before + after);
        }
    }

    @Test
    void droppedFieldsCostNoWrites() {
        Inspected connection = Inspected.port(80).send((GET + "Upgrade: h2c\r\nA: b\r\n\r\n").repeat(100));
        assertThat(connection.atServer()).isEqualTo((GET + "A: b\r\n\r\n").repeat(100));
        assertThat(connection.writes()).isOne();
    }

    @ParameterizedTest
    @ValueSource(strings = {"tcp", "h2c"})
    void aHostServiceMaySwitchToAnything(String offer) {
        String attach = POST + "Upgrade: " + offer + "\r\n\r\n";
        assertThat(Inspected.hostService()
                        .send(attach)
                        .answer(SWITCHING)
                        .send(FRAME)
                        .atServer())
                .isEqualTo(attach + FRAME);
    }

    @ParameterizedTest
    @ValueSource(strings = {"PRI / HTTP/1.1\r\n", "PRI * HTTP/2.0\r\n", "PRI * HTTP/2.0\r\n\r\nGET / HTTP/1.1\r\n"})
    void lessThanThePrefaceIsNotHttp2(String start) {
        assertThat(Inspected.hostService()
                        .send(start + "Host: other.test\r\n\r\n")
                        .refusal())
                .isEqualTo("the HTTP/2 preface is malformed");
    }

    @Test
    void onlyLocalhostIsAlsoKnownByItsAddress() {
        String sent = "GET / HTTP/1.1\r\nHost: 127.0.0.1:8080\r\n\r\n";
        assertThat(new Inspected("localhost", 8080, true).send(sent).atServer()).isEqualTo(sent);
        assertThat(Inspected.hostService().send(sent).refusal()).contains("differs");
    }
}
