package cage.gateway.inspect.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.gateway.spi.DeniedException;
import cage.gateway.spi.Stage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;

/** An inspector between two ends that record. A character of a string stands for one byte. */
final class Inspected {
    static final String HOST = "api.example.org";

    private final Stage inspector;
    private final StringBuilder atServer = new StringBuilder();
    private final StringBuilder atSandbox = new StringBuilder();
    private IntSupplier pieces = () -> Integer.MAX_VALUE;
    private String refusal = "";
    private String instantAnswer = "";
    private boolean ended;
    private int writes;

    Inspected(int port, boolean hostService) {
        this(HOST, port, hostService);
    }

    Inspected(String host, int port, boolean hostService) {
        inspector = Inspector.of(host, port, hostService);
        Stage sandbox = new Stage() {
            @Override
            public void fromServer(ByteBuf bytes) {
                atSandbox.append(bytes.readCharSequence(bytes.readableBytes(), ISO_8859_1));
            }

            @Override
            public void serverEnded() {}
        };
        Stage server = new Stage() {
            @Override
            public void fromSandbox(ByteBuf bytes) throws IOException {
                if (ended) {
                    throw new AssertionError("bytes after the end");
                }
                atServer.append(bytes.readCharSequence(bytes.readableBytes(), ISO_8859_1));
                writes++;
                String answer = instantAnswer;
                instantAnswer = "";
                if (!answer.isEmpty()) {
                    fromServer(Unpooled.wrappedBuffer(answer.getBytes(ISO_8859_1)));
                }
            }

            @Override
            public void sandboxEnded() {
                ended = true;
            }
        };
        Stage.chain(List.of(sandbox, inspector, server));
    }

    static Inspected port(int port) {
        return new Inspected(port, false);
    }

    static Inspected hostService() {
        return new Inspected(8080, true);
    }

    Inspected inPiecesOf(IntSupplier sizes) {
        pieces = sizes;
        return this;
    }

    /** The server answers the next write before that returns, as a stage that ends TLS does. */
    Inspected answeringAtOnce(String answer) {
        instantAnswer = answer;
        return this;
    }

    Inspected send(String text) {
        return feed(text, inspector::fromSandbox);
    }

    Inspected answer(String text) {
        return feed(text, inspector::fromServer);
    }

    Inspected end() {
        return feed(".", unused -> inspector.sandboxEnded());
    }

    Inspected serverEnds() {
        return feed(".", unused -> inspector.serverEnded());
    }

    private Inspected feed(String text, Direction direction) {
        try {
            for (int at = 0, size; at < text.length() && refusal.isEmpty(); at += size) {
                size = Math.min(text.length() - at, pieces.getAsInt());
                // The buffer does not start at 0, and is overwritten once the loan is over.
                byte[] lent = ("???" + text.substring(at, at + size)).getBytes(ISO_8859_1);
                direction.take(Unpooled.wrappedBuffer(lent).skipBytes(3));
                Arrays.fill(lent, (byte) '?');
            }
        } catch (DeniedException e) {
            refusal = String.valueOf(e.getMessage());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return this;
    }

    String atServer() {
        return atServer.toString();
    }

    String atSandbox() {
        return atSandbox.toString();
    }

    /** Empty if there was none. */
    String refusal() {
        return refusal;
    }

    int writes() {
        return writes;
    }

    boolean serverSawEnd() {
        return ended;
    }

    private interface Direction {
        void take(ByteBuf bytes) throws IOException;
    }
}
