package cage.gateway.http.impl;

import static cage.gateway.http.impl.FilterPair.GET;
import static cage.gateway.http.impl.FilterPair.HOST;
import static cage.gateway.http.impl.FilterPair.KEY;
import static cage.gateway.http.impl.FilterPair.UPGRADE;
import static cage.gateway.http.impl.FilterPair.VALUE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Network;
import cage.api.Secret;
import cage.gateway.spi.DeniedException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RequestFilterTest {
    private static final String END = "Accept-Encoding: identity\r\n\r\n";

    @Test
    void eachPlaceholderIsReplacedInItsOwnHeaderAndNowhereElse() throws IOException {
        String request = "POST /cage_token?cage_key HTTP/1.1\r\n" + HOST
                + "authorization: Bearer %s cage_key\r\nX-KEY: %s\r\nCookie: cage_token\r\n"
                + "Transfer-Encoding: chunked\r\n" + END + "a\r\ncage_token\r\n0\r\nAuthorization: cage_token\r\n\r\n";

        assertThat(new FilterPair().send(request.formatted("cage_token", "cage_key")))
                .isEqualTo(request.formatted(VALUE, KEY));
    }

    @Test
    void basicCredentialsAreOpened() throws IOException {
        for (String form : List.of("me:%s", "%s:", "%s:x-oauth-basic", "no:placeholder")) {
            assertThat(new FilterPair().send(basic(form.formatted("cage_token"))))
                    .isEqualTo(basic(form.formatted(VALUE)));
        }
        assertThat(new FilterPair().send(GET + "Authorization: Basic cage_token\r\n\r\n"))
                .contains("Basic " + VALUE + "\r\n");
    }

    @Test
    void noValueIsDecodedForTheSakeOfAnotherInItsHeader() throws IOException {
        String hex = "0123456789abcdef";
        List<Credential> both = new ArrayList<>();
        for (Secret secret : Network.filtered()
                .secret("A@api.example.org", hex)
                .secret("B@api.example.org", KEY)
                .secrets()) {
            both.add(Credential.of(secret, Map.of("A", "cage_a", "B", "cage_b")));
        }
        Tape server = new Tape();
        RequestFilter filter = new RequestFilter(both, new Exchanges(), server);
        String mixed = basic("cage_b:::").replace("\r\n" + END, "%s\r\n" + END);

        filter.read(Tape.bytes(mixed.formatted("cage_a") + basic("cage_b:cage_a")));

        assertThat(server.take()).isEqualTo(mixed.formatted(hex) + basic(KEY + ":" + hex));
    }

    @Test
    void aBodyThatLooksLikeARequestGetsNoValueAndThePipelinedRequestDoes() throws IOException {
        String inner = GET + "Authorization: cage_token\r\n" + END;
        String post = "POST / HTTP/1.1\r\n" + HOST + "Content-Length: " + inner.length() + "\r\n" + END + inner;

        assertThat(new FilterPair().send(post + inner)).isEqualTo(post + inner.replace("cage_token", VALUE));
    }

    @Test
    void whatWouldHideAValueInTheResponseIsNotAskedFor() throws IOException {
        String sent = new FilterPair()
                .send(GET + "Accept-Encoding: gzip, br\r\nRange: bytes=0-3\r\nIf-Range: x\r\nTE: gzip\r\n"
                        + "Accept-Charset: utf-16\r\nUpgrade: h2c\r\nConnection: Upgrade, Accept-Encoding\r\n\r\n");

        assertThat(sent).isEqualTo(GET + END);
        assertThat(new FilterPair().send(GET + "Range: bytes=0-\r\n\r\n")).isEqualTo(GET + END);
        assertThat(new FilterPair().send(UPGRADE + "Sec-WebSocket-Extensions: permessage-deflate\r\n\r\n"))
                .isEqualTo(GET + "Upgrade: websocket\r\nConnection: Upgrade\r\n" + END);
    }

    @Test
    void theHostMayBeWrittenInAnyOfItsForms() throws IOException {
        for (String host : List.of("API.Example.org", "api.example.org.", "api.example.org:443")) {
            String request = "GET https://" + host + "/?x HTTP/1.1\r\nHost: " + host + "\r\n" + END;

            assertThat(new FilterPair().send(request)).isEqualTo(request);
        }
    }

    @Test
    void aRequestThatBreaksARuleNeverLeavesAlsoAfterAGoodOne() throws IOException {
        for (String head : List.of(
                "GET / HTTP/1.1\r\nHost: other.example.org\r\n",
                "GET / HTTP/1.1\r\nHost: api.example.org:8443\r\n",
                "GET / HTTP/1.0\r\n",
                GET + "Host: other.example.org\r\n",
                "GET https://other.example.org/ HTTP/1.1\r\n" + HOST,
                "GET https://api.example.org@other.example.org/ HTTP/1.1\r\n" + HOST,
                "GET http://api.example.org/ HTTP/1.1\r\n" + HOST,
                "GET @other.example.org/ HTTP/1.1\r\n" + HOST,
                "TRACE / HTTP/1.1\r\n" + HOST,
                "trace / HTTP/1.1\r\n" + HOST,
                "head / HTTP/1.1\r\n" + HOST,
                "CONNECT / HTTP/1.1\r\n" + HOST,
                "PRI * HTTP/2.0\r\n" + HOST,
                GET + "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n",
                GET + "Content-Length: 1\r\nContent-Length: 2\r\n",
                GET + "Range: bytes=100-\r\n",
                GET + "Range: bytes=0-99\r\n",
                GET + "Range: bytes=0-,5-\r\n",
                GET + "Range: items=0-\r\n",
                GET + "Request-Range: bytes=-5\r\n",
                GET + "Content-Length: +1\r\n",
                GET + "Transfer-Encoding: gzip, chunked\r\n",
                GET + "Transfer-Encoding : chunked\r\n",
                "GET / HTTP/1.0\r\n" + HOST + "Transfer-Encoding: chunked\r\n",
                GET + "X: a\r\n folded\r\n",
                GET + "X: a\rHost: other.example.org\r\n",
                GET + "X: " + "a".repeat(MessageFilter.LONGEST_HEAD) + "\r\n",
                GET + "X: a\r\n".repeat(300),
                GET + "Authorization: cage_token\r\n".repeat(4))) {
            FilterPair pair = FilterPair.after(GET + "\r\n");

            assertThatThrownBy(() -> pair.send(head + "Authorization: cage_token\r\n\r\n"), "%s", head)
                    .isInstanceOf(DeniedException.class);
            assertThat(pair.toServer.take()).isEmpty();
        }
    }

    @Test
    void nothingFollowsAnUpgradeUntilTheServerHasAnswered() throws IOException {
        assertThatThrownBy(() -> FilterPair.after(UPGRADE + "\r\n").send("G")).isInstanceOf(DeniedException.class);

        FilterPair refused = FilterPair.after(UPGRADE + "\r\n");
        refused.answer("HTTP/1.1 400 No\r\nContent-Length: 0\r\n\r\n");
        assertThatThrownBy(() -> refused.send("GET / HTTP/1.1\r\nHost: other.example.org\r\n\r\n"))
                .hasMessageContaining("Host");

        FilterPair accepted = FilterPair.after(UPGRADE + "\r\n");
        accepted.answer(FilterPair.SWITCHED);
        String frames = GET + "Authorization: cage_token\r\n\r\n\0";
        assertThat(accepted.send(frames)).isEqualTo(frames);
    }

    @Test
    void onlySoManyRequestsWait() throws IOException {
        FilterPair pair = FilterPair.after((GET + "\r\n").repeat(Exchanges.MOST_WAITING));
        pair.answer("HTTP/1.1 204 Done\r\n\r\n");
        pair.send(GET + "\r\n");

        assertThatThrownBy(() -> pair.send(GET + "\r\n")).isInstanceOf(DeniedException.class);
    }

    private static String basic(String credentials) {
        return GET + "Authorization: Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8)) + "\r\n"
                + END;
    }
}
