package cage.gateway.inspect.impl;

import static cage.gateway.inspect.impl.Inspected.HOST;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.ssl.AbstractSniHandler;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A target for Jazzer, which {@code cage.bench/fuzz} runs. An input is a byte that picks the port, then what the sandbox
 * and the server send in turns, with {@link #TURN} between. Netty's decoders stand for the server.
 */
public final class InspectorFuzzer {
    static final String TURN = "~~";

    private static final int[] PORTS = {80, 443, 8080};
    private static final Pattern OWN = Pattern.compile("(?i)" + Pattern.quote(HOST) + "\\.?(:[0-9]+)?");

    private InspectorFuzzer() {}

    /** Writes the first inputs into a folder. */
    public static void main(String[] arguments) throws IOException, NoSuchAlgorithmException {
        List<String> seeds = seeds();
        for (int i = 0; i < seeds.size(); i++) {
            Files.writeString(Path.of(arguments[0], "seed-" + i), seeds.get(i), ISO_8859_1);
        }
    }

    static List<String> seeds() throws IOException, NoSuchAlgorithmException {
        String get = "GET http://" + HOST + "/ HTTP/1.1\r\nHost: " + HOST + "\r\n";
        String post = "POST / HTTP/1.1\r\nHost: " + HOST + ":80\r\n";
        String foreign = "GET / HTTP/1.1\r\nHost: other.test\r\n\r\n";
        String chunks = "Transfer-Encoding: chunked\r\n\r\n24;a=\"b\"\r\n" + foreign + "\r\n0\r\nA: b\r\n\r\n";
        String hello = Hellos.records(Hellos.hello(Hellos.extension(43, "\2\3\4"), Hellos.serverName(HOST)), 50);
        String retry = Hellos.record(22, Hellos.retryRequest());
        return List.of(
                "\1" + Hellos.captured("node"),
                "\2" + String.join(TURN, hello, retry, Hellos.CHANGE_CIPHER_SPEC + hello, Hellos.ACCEPTED, "data"),
                "\0" + post + "Content-Length: 36\r\n\r\n" + foreign + post + chunks + get + "Upgrade: h2c\r\n\r\n",
                "\0" + post + "Expect: 100-continue\r\nContent-Length: 3\r\n\r\n~~HTTP/1.1 100 \r\n\r\n~~a b",
                "\2" + get + "\r\n" + get + "Connection: upgrade\r\nUpgrade: websocket\r\n\r\nearly~~HTTP/1.1 200 \r\n"
                        + chunks + "HTTP/1.1 101 \r\n\r\n~~frames",
                "\3PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
                "\2GET /key\r\nHos: other.test\r\n\r\n");
    }

    /** Throws if the inspector does, if the split matters, or if another host's name gets through. */
    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length == 0) {
            return;
        }
        String text = new String(input, ISO_8859_1);
        Random sizes = new Random(text.hashCode());
        Inspected whole = play(text, () -> Integer.MAX_VALUE);
        Inspected split = play(text, () -> 1 + sizes.nextInt(1 << sizes.nextInt(6)));
        require(whole.refusal().matches("[ -~]{0,500}"), "the reason is unfit to print");
        require(whole.refusal().isEmpty() == split.refusal().isEmpty(), "the split changed the verdict");
        if (whole.refusal().isEmpty()) {
            require(whole.atServer().equals(split.atServer()), "the split changed the bytes");
            require(whole.atSandbox().equals(split.atSandbox()), "the split changed the answer");
            require(whole.serverSawEnd() && split.serverSawEnd(), "the end was lost");
        }
        if (!split.atSandbox().contains(" 101")) {
            for (String name : namesIn(split.atServer())) {
                require(OWN.matcher(name).matches(), "the server was asked for " + name);
            }
        }
    }

    static Inspected play(String input, IntSupplier sizes) {
        int kind = input.charAt(0) % (PORTS.length + 1);
        Inspected connection = kind < PORTS.length ? Inspected.port(PORTS[kind]) : Inspected.hostService();
        connection.inPiecesOf(sizes);
        String[] turns = input.substring(1).split(TURN, -1);
        for (int i = 0; i < turns.length; i++) {
            if (i % 2 == 0) {
                connection.send(turns[i]);
            } else {
                connection.answer(turns[i]);
            }
        }
        return connection.end().serverEnds();
    }

    /** The hosts that a server made with Netty would be asked for. */
    static List<String> namesIn(String received) {
        List<String> names = new ArrayList<>();
        EmbeddedChannel server =
                new EmbeddedChannel(received.startsWith("\26\3") ? new NameReader(names) : new HttpRequestDecoder());
        server.writeInbound(Unpooled.wrappedBuffer(received.getBytes(ISO_8859_1)));
        for (Object message : server.inboundMessages()) {
            if (message instanceof HttpRequest request
                    && request.decoderResult().isSuccess()) {
                if (request.method().name().equals("PRI")) {
                    break;
                }
                names.addAll(request.headers().getAll("Host"));
            }
        }
        server.finishAndReleaseAll();
        return names;
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new AssertionError(otherwise);
        }
    }

    private static final class NameReader extends AbstractSniHandler<String> {
        private final List<String> names;

        NameReader(List<String> names) {
            this.names = names;
        }

        @Override
        protected Future<String> lookup(ChannelHandlerContext context, @Nullable String name) {
            if (name != null) {
                names.add(name);
            }
            return context.executor().newSucceededFuture("");
        }

        @Override
        protected void onLookupComplete(ChannelHandlerContext context, @Nullable String name, Future<String> result) {
            context.pipeline().remove(this);
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            // A server that cannot read the hello has been asked for no name.
        }
    }
}
