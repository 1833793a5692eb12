package cage.gateway.dns.impl;

import cage.gateway.io.impl.Streams;
import cage.gateway.io.impl.Watched;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;

/** DNS over one TCP connection, a question at a time. A client that does not read its answers is cut off. */
public final class StreamServer implements Watched.Handler {
    private final Watched watched;
    private final Responder responder;
    private final Runnable onClose;
    private final ByteBuf message = Unpooled.buffer(Short.BYTES);

    private StreamServer(Watched watched, Responder responder, Runnable onClose) {
        this.watched = watched;
        this.responder = responder;
        this.onClose = onClose;
    }

    /** Answers until the client leaves. */
    public static void serve(Watched watched, Responder responder, Runnable onClose) {
        watched.await(new StreamServer(watched, responder, onClose), true, false);
    }

    @Override
    public void ready(boolean readable, boolean writable) throws IOException {
        ByteBuf bytes = watched.read(missing());
        if (bytes == null) {
            Streams.endCleanly(watched.socket());
            close();
            return;
        }
        message.writeBytes(bytes);
        if (missing() > Query.LONGEST) {
            close();
        } else if (missing() == 0) {
            Query query = Query.parse(message.skipBytes(Short.BYTES)).orElseThrow(IOException::new);
            message.clear();
            watched.await(this, false, false);
            var unused = responder.answer(query).thenAccept(this::send);
        }
    }

    /** Each message follows its length. */
    private int missing() {
        int had = message.readableBytes();
        return Short.BYTES + (had < Short.BYTES ? 0 : message.getUnsignedShort(0)) - had;
    }

    private void send(ByteBuf answer) {
        ByteBuf framed = Unpooled.buffer().writeShort(answer.readableBytes()).writeBytes(answer);
        try {
            if (watched.socket().isOpen()) {
                watched.write(framed);
                watched.await(this, true, false);
            }
        } catch (IOException e) {
            // Then it is still unsent.
        }
        if (framed.isReadable()) {
            close();
        }
    }

    @Override
    public void failed(Throwable cause) {
        close();
    }

    private void close() {
        if (watched.socket().isOpen()) {
            watched.close();
            onClose.run();
        }
    }
}
