package cage.gateway.http.impl;

import cage.gateway.spi.DeniedException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;

/** The gateway's end of one session of TLS. Its buffers grow with use, to a few records. */
final class TlsEnd {
    /** A peer that renews keys or renegotiates makes work, and output that nothing holds back. */
    private static final int MOST_OWN_RECORDS = 64;

    private static final int RECORD = 16 << 10;

    private final SSLEngine engine;
    private final Sink wire;
    private final ByteBuf received = Unpooled.buffer(0);
    private final ByteBuf unsent = Unpooled.buffer(0);
    private ByteBuffer opened = ByteBuffer.allocate(0);
    private ByteBuffer sealed = ByteBuffer.allocate(0);
    private boolean established;
    private int ownRecords;

    TlsEnd(SSLEngine engine, Sink wire) {
        this.engine = engine;
        this.wire = wire;
    }

    /** Sends a client's greeting. */
    void begin() throws IOException {
        engine.beginHandshake();
        shakeHands();
    }

    /** Returns whether the handshake is over, and so a server is verified. */
    boolean isEstablished() {
        return established;
    }

    /** Returns whether the peer has sent {@code close_notify}. */
    boolean hasPeerClosed() {
        return engine.isInboundDone();
    }

    /** Before TLS 1.3, the peer's {@code close_notify} ends both directions. */
    boolean canWrite() {
        return !engine.isOutboundDone();
    }

    /** Keeps bytes from the wire for {@link #read}, and returns how many wait. */
    int receive(ByteBuf bytes) {
        return received.writeBytes(bytes).readableBytes();
    }

    /** Gives the content of each whole record that waits. */
    void read(Sink plain) throws IOException {
        while (received.isReadable() && !hasPeerClosed()) {
            SSLEngineResult result = engine.unwrap(received.nioBuffer(), opened.clear());
            received.skipBytes(result.bytesConsumed());
            if (result.getStatus() == Status.BUFFER_UNDERFLOW) {
                break;
            }
            if (result.getStatus() == Status.BUFFER_OVERFLOW) {
                opened = larger(opened, engine.getSession().getApplicationBufferSize());
                continue;
            }
            note(result);
            if (opened.flip().hasRemaining()) {
                plain.write(opened);
            }
            if (!shakeHands() && result.bytesConsumed() == 0) {
                throw new SSLException("the handshake is stuck");
            }
        }
        if (hasPeerClosed()) {
            received.clear();
        }
        received.discardReadBytes();
    }

    /** Gathers small pieces into records. {@link #flush} sends the rest. */
    void write(ByteBuffer plain) throws IOException {
        unsent.writeBytes(plain);
        if (unsent.readableBytes() >= RECORD) {
            flush();
        }
    }

    void flush() throws IOException {
        while (unsent.isReadable()) {
            SSLEngineResult result = seal(unsent.nioBuffer());
            if (result.bytesProduced() == 0) {
                throw new SSLException("the session takes no more data");
            }
            unsent.skipBytes(result.bytesConsumed());
        }
        unsent.clear();
    }

    /** Sends {@code close_notify}. */
    void close() throws IOException {
        flush();
        engine.closeOutbound();
        shakeHands();
    }

    /** Does all that the engine can do without the peer, and returns whether there was any. */
    private boolean shakeHands() throws IOException {
        for (boolean moved = false; ; moved = true) {
            HandshakeStatus status = engine.getHandshakeStatus();
            Runnable task = status == HandshakeStatus.NEED_TASK ? engine.getDelegatedTask() : null;
            if (task != null) {
                task.run();
            } else if (status != HandshakeStatus.NEED_WRAP) {
                return moved;
            } else if (++ownRecords > MOST_OWN_RECORDS) {
                throw new DeniedException("too many TLS handshakes on one connection");
            } else if (seal(ByteBuffer.allocate(0)).getStatus() == Status.CLOSED && engine.isOutboundDone()) {
                return true;
            }
        }
    }

    private SSLEngineResult seal(ByteBuffer plain) throws IOException {
        SSLEngineResult result = engine.wrap(plain, sealed.clear());
        while (result.getStatus() == Status.BUFFER_OVERFLOW) {
            sealed = larger(sealed, engine.getSession().getPacketBufferSize());
            result = engine.wrap(plain, sealed);
        }
        note(result);
        if (sealed.flip().hasRemaining()) {
            wire.write(sealed);
        }
        return result;
    }

    private void note(SSLEngineResult result) {
        established |= result.getStatus() == Status.OK && result.getHandshakeStatus() == HandshakeStatus.FINISHED;
    }

    private static ByteBuffer larger(ByteBuffer buffer, int wanted) throws SSLException {
        if (buffer.capacity() > 4 * RECORD) {
            throw new SSLException("a record is too long");
        }
        return ByteBuffer.allocate(Math.max(wanted, 2 * buffer.capacity()));
    }
}
