package cage.gateway.http.impl;

import static cage.gateway.http.impl.FilterPair.GET;
import static cage.gateway.http.impl.FilterPair.HOST;
import static cage.gateway.http.impl.FilterPair.STARS;
import static cage.gateway.http.impl.FilterPair.SWITCHED;
import static cage.gateway.http.impl.FilterPair.UPGRADE;
import static cage.gateway.http.impl.FilterPair.VALUE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufHolder;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandler;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.websocketx.WebSocket13FrameDecoder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Cuts and damages messages at random. Netty's decoders stand for the programs that read what the filters write. */
class FilterFuzzTest {
    private static final List<String> SPLINTERS = List.of(
            "\r",
            "\n",
            "\r\n",
            " ",
            "\t",
            ":",
            ";",
            ",",
            "0",
            "f",
            "-",
            "\0",
            "\u007f",
            "\u0085",
            "\u00ff",
            "ffffffffffffffff",
            "Content-Length: 5\r\n",
            "Transfer-Encoding: chunked\r\n",
            "Host: other.example.org\r\n");

    private static final String BODY = "s3 " + VALUE + " s3cr" + VALUE + "s";
    private static final String CLEAN = BODY.replace(VALUE, STARS);

    @Property(tries = 3000)
    void aServerReadsADamagedRequestAsTheFilterDid(@ForAll long seed) throws IOException {
        String head = "POST / HTTP/1.1\r\n" + HOST + "Authorization: cage_token\r\n";
        String requests = head + "Transfer-Encoding: chunked\r\n\r\n3;x\r\nabc\r\n0\r\nLate: 1\r\n\r\n" + head
                + "Content-Length: 3\r\n\r\nabc" + head + "\r\n";
        FilterPair pair = new FilterPair();
        feed(damaged(requests, seed), seed, pair.requests);

        for (Object part : decoded(new HttpRequestDecoder(), pair.toServer.take())) {
            if (part instanceof HttpRequest request && request.decoderResult().isSuccess()) {
                assertThat(request.headers().getAll("Host")).containsExactly("api.example.org");
            }
            assertThat(contentOf(List.of(part))).doesNotContain(VALUE);
        }
    }

    @Property(tries = 3000)
    void noDamagedResponseShowsTheValue(@ForAll long seed, @ForAll boolean webSocket) throws IOException {
        FilterPair pair = FilterPair.after((webSocket ? UPGRADE : GET) + "\r\n");
        feed(damaged(webSocket ? SWITCHED + fragments(seed) : chunks(seed), seed), seed, pair.responses);
        pair.responses.finish();
        String seen = pair.toSandbox.take();

        assertThat(seen).doesNotContain(VALUE);
        assertThat(contentOf(decoded(new HttpResponseDecoder(), seen))).doesNotContain(VALUE);
    }

    @Property(tries = 300)
    void chunksOfAnySizesArriveWholeAndMasked(@ForAll long seed) throws IOException {
        FilterPair pair = FilterPair.after(GET + "\r\n");
        Tape.play(chunks(seed), seed, pair.responses::read);
        List<Object> parts = decoded(new HttpResponseDecoder(), pair.toSandbox.take());

        assertThat(parts).allMatch(part -> ((HttpObject) part).decoderResult().isSuccess());
        assertThat(contentOf(parts)).isEqualTo(CLEAN);
    }

    @Property(tries = 300)
    void fragmentsOfAnySizesArriveWholeAndMasked(@ForAll long seed) throws IOException {
        FilterPair pair = FilterPair.after(UPGRADE + "\r\n");
        pair.answer(SWITCHED);
        Tape.play(fragments(seed) + fragments(seed + 1), seed, pair.responses::read);

        assertThat(contentOf(decoded(new WebSocket13FrameDecoder(false, false, 1000), pair.toSandbox.take())))
                .isEqualTo(CLEAN + CLEAN);
    }

    /** Any exception but a refusal fails the test. */
    private static void feed(String text, long seed, MessageFilter filter) {
        try {
            Tape.play(text, seed, filter::read);
        } catch (IOException refusal) {
            assertThat(refusal).hasMessageNotContaining(VALUE);
        }
    }

    private static String chunks(long seed) {
        return "HTTP/1.1 200 OK\r\nEcho: " + VALUE + "\r\nTransfer-Encoding: chunked\r\n\r\n"
                + pieces(seed, (at, piece) -> Integer.toHexString(piece.length()) + "\r\n" + piece + "\r\n")
                + "0\r\n\r\n";
    }

    private static String fragments(long seed) {
        return pieces(seed, (at, piece) -> (at == 0 ? "\1" : "\0") + (char) piece.length() + piece + "\u0089\0")
                + "\u0080\0";
    }

    private static String pieces(long seed, BiFunction<Integer, String, String> framing) {
        Random random = new Random(seed);
        StringBuilder all = new StringBuilder();
        for (int at = 0, end; at < BODY.length(); at = end) {
            end = Math.min(BODY.length(), at + 1 + random.nextInt(20));
            all.append(framing.apply(at, BODY.substring(at, end)));
        }
        return all.toString();
    }

    private static String damaged(String text, long seed) {
        Random random = new Random(~seed);
        StringBuilder result = new StringBuilder(text);
        for (int left = 1 + random.nextInt(3); left > 0; left--) {
            int at = random.nextInt(result.length());
            at = random.nextBoolean() ? at : result.lastIndexOf("\n", at) + 1;
            result.replace(at, at + random.nextInt(3), SPLINTERS.get(random.nextInt(SPLINTERS.size())));
        }
        return result.toString();
    }

    private static List<Object> decoded(ChannelHandler decoder, String text) {
        EmbeddedChannel channel = new EmbeddedChannel(decoder);
        channel.writeInbound(Unpooled.wrappedBuffer(text.getBytes(ISO_8859_1)));
        return new ArrayList<>(channel.inboundMessages());
    }

    /** Releases the parts. */
    private static String contentOf(List<Object> parts) {
        StringBuilder content = new StringBuilder();
        for (Object part : parts) {
            if (part instanceof ByteBufHolder holder) {
                content.append(holder.content().toString(ISO_8859_1));
                holder.release();
            }
        }
        return content.toString();
    }
}
