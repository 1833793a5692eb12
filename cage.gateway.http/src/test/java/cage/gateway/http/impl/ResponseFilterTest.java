package cage.gateway.http.impl;

import static cage.gateway.http.impl.FilterPair.GET;
import static cage.gateway.http.impl.FilterPair.HOST;
import static cage.gateway.http.impl.FilterPair.STARS;
import static cage.gateway.http.impl.FilterPair.SWITCHED;
import static cage.gateway.http.impl.FilterPair.UPGRADE;
import static cage.gateway.http.impl.FilterPair.VALUE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class ResponseFilterTest {
    private static final String OK = "HTTP/1.1 200 OK\r\n";
    private static final String CHUNKED = OK + "Transfer-Encoding: chunked\r\n\r\n";

    @Test
    void everyPartOfAResponseIsMasked() throws IOException {
        String response =
                "HTTP/1.1 103 @\r\nLink: @\r\n\r\nHTTP/1.1 302 @\r\nLocation: https://other.example.org/?@\r\n"
                        + "Transfer-Encoding: chunked\r\n\r\ne\r\n@\r\n0\r\nLate: @\r\n\r\n";

        assertThat(asked().answer(response.replace("e\r\n@", "e;x=@\r\n@").replace("@", VALUE)))
                .isEqualTo(response.replace("@", STARS));
    }

    @Test
    void responsesWithoutABodyKeepThePipelineInStep() throws IOException {
        FilterPair pair = FilterPair.after("HEAD / HTTP/1.1\r\n" + HOST + "\r\n" + (GET + "\r\n").repeat(3));
        String responses = OK + "Content-Encoding: gzip\r\nContent-Length: 99\r\n\r\n"
                + "HTTP/1.1 304 Same\r\nContent-Length: 99\r\n\r\nHTTP/1.1 204\r\n\r\n"
                + OK + "Content-Length: 14\r\n\r\n";

        assertThat(pair.answer(responses + VALUE)).isEqualTo(responses + STARS);
    }

    @Test
    void aHeadThatExpectsToContinueLeavesBeforeItsBody() throws IOException {
        FilterPair pair = new FilterPair();
        String go = "HTTP/1.1 100 Continue\r\n\r\n";

        assertThat(pair.send("PUT / HTTP/1.1\r\n" + HOST + "Expect: 100-continue\r\nContent-Length: 4\r\n\r\n"))
                .contains("Expect: 100-continue")
                .endsWith("\r\n\r\n");
        assertThat(pair.answer(go)).isEqualTo(go);
        assertThat(pair.send("body")).isEqualTo("body");
        assertThat(pair.answer("HTTP/1.1 204 Done\r\n\r\n")).contains("204");
    }

    @Test
    void anEventGoesOnAtOnce() throws IOException {
        FilterPair pair = asked();

        assertThat(pair.answer(CHUNKED)).isEqualTo(CHUNKED);
        assertThat(pair.answer("ff\r\ndata: s\n\n")).isEqualTo("9\r\ndata: s\n\n\r\n");
    }

    @Test
    void theEndOfTheConnectionCompletesOnlyABodyWithoutALength() throws IOException {
        FilterPair open = asked();
        FilterPair cut = asked();
        open.answer(OK + "\r\nis s3c");
        cut.answer(OK + "Content-Length: 99\r\n\r\nis s3c");
        open.responses.finish();
        cut.responses.finish();

        assertThat(open.toSandbox.take()).isEqualTo("is s3c");
        assertThat(cut.toSandbox.take()).isEmpty();
    }

    @Test
    void aResponseThatCannotBeSearchedIsRefusedWithoutBeingQuoted() throws IOException {
        for (String head : List.of(
                OK + "Content-Encoding: gzip\r\n",
                OK + "Content-Encoding: identity\r\nContent-Encoding: " + VALUE + "\r\n",
                OK + "Transfer-Encoding: gzip, chunked\r\n",
                OK + "Content-Length: " + VALUE + "\r\n",
                OK + "Content-Type: application/json;charset=UTF-16LE\r\n",
                OK + "Content-Type: text/plain; charset=utf-8; Charset = \"utf-7\"\r\n",
                OK + "Content-Type: text/plain\r\nContent-Type: text/plain; charset=IBM037\r\n",
                OK + "Content-Type: text/plain; charset=" + VALUE + "\r\n",
                OK + VALUE + "\r\n",
                VALUE + "\r\n",
                "HTTP/1.1 206 Part\r\nContent-Length: 3\r\n",
                "HTTP/1.1 101 OK\r\nUpgrade: websocket\r\n")) {
            FilterPair pair = asked();

            assertThatThrownBy(() -> pair.answer(head + "\r\nbody"), "%s", head)
                    .isInstanceOf(IOException.class)
                    .hasNoCause()
                    .hasMessageNotContaining(VALUE);
            assertThat(pair.toSandbox.take()).isEmpty();
        }
    }

    @Test
    void aCharsetThatExtendsAsciiIsSearched() throws IOException {
        for (String charset : List.of("UTF-8", "\"utf8\"", "ISO-8859-15; x=y", "windows-1252", "Shift_JIS", "binary")) {
            String head = OK + "Content-Type: text/plain; charset=" + charset + "\r\nContent-Length: 14\r\n\r\n";

            assertThat(asked().answer(head + VALUE)).isEqualTo(head + STARS);
        }
    }

    @Test
    void aWholeMessageOfAWebSocketKeepsItsFrame() throws IOException {
        String frames = "\u0081\u000e@\u0082\u007e\u0001\u000e" + "x".repeat(256) + "@\u0082\u007f\0\0\0\0\0\1\0\0"
                + "x".repeat(65536) + "\u0081\0\u0088\u0010\u0003\u00e8@";

        assertThat(upgraded().answer(frames.replace("@", VALUE))).isEqualTo(frames.replace("@", STARS));
    }

    @Test
    void aValueIsMaskedAcrossFragmentsWithAPingBetweenThem() throws IOException {
        assertThat(upgraded().answer("\u0001\u0005a\ns3c\u0089\u0001s\u0080\u000br3t/Value+1"))
                .isEqualTo("\u0001\u0002a\n\u0089\u0001s\u0080\u000e" + STARS);
        assertThat(upgraded().answer("\u0001\u0003s3c\u0080\0")).isEqualTo("\u0081\u0003s3c");
    }

    @Test
    void aWebSocketThatCannotBeSearchedIsRefused() {
        for (String frame : List.of("\u00c1\u0001x", "\u0081\u0081maskx", "\u0080\u0001x", "\u0009\0", "\u0083\0")) {
            assertThatThrownBy(() -> upgraded().answer(frame)).hasMessageContaining("WebSocket frame");
        }
        assertThatThrownBy(() -> FilterPair.after(UPGRADE + "\r\n")
                        .answer(SWITCHED.strip() + "\r\nSec-WebSocket-Extensions: permessage-deflate\r\n\r\n"))
                .hasMessageContaining("extension");
    }

    private static FilterPair asked() throws IOException {
        return FilterPair.after(GET + "\r\n");
    }

    private static FilterPair upgraded() throws IOException {
        FilterPair pair = FilterPair.after(UPGRADE + "\r\n");
        assertThat(pair.answer(SWITCHED)).isEqualTo(SWITCHED);
        return pair;
    }
}
