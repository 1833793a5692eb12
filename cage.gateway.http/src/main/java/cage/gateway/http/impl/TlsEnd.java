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

/** The gateway's end of one session of TLS. After {@link #shrink} it keeps only what waits. */
final class TlsEnd {
    static final int RECORD = 16 << 10;

    /**
     * Of those that it sends, and those that a client sends. A peer that renews keys or renegotiates makes work, and output
     * that nothing holds back.
     */
    private static final int MOST_RECORDS_WITHOUT_DATA = 64;

    /** One record can hold many messages, so a longer one counts as several once the handshake is over. */
    private static final int SHORT_RECORD = 64;

    private final SSLEngine engine;
    private final Sink wire;
    private final ByteBuf received = Unpooled.buffer(0);
    private final ByteBuf unsent = Unpooled.buffer(0);
    private ByteBuffer opened = ByteBuffer.allocate(0);
    private ByteBuffer sealed = ByteBuffer.allocate(0);
    private boolean established;
    private int recordsWithoutData;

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
            if (result.bytesConsumed() > 0 && result.bytesProduced() == 0 && !engine.getUseClientMode()) {
                countWithoutData(established ? 1 + result.bytesConsumed() / SHORT_RECORD : 1);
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

    /** Frees the room that holds nothing. */
    void shrink() {
        received.discardReadBytes().capacity(received.readableBytes());
        unsent.discardReadBytes().capacity(unsent.readableBytes());
        opened = ByteBuffer.allocate(0);
        sealed = ByteBuffer.allocate(0);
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
            } else {
                countWithoutData(1);
                if (seal(ByteBuffer.allocate(0)).getStatus() == Status.CLOSED && engine.isOutboundDone()) {
                    return true;
                }
            }
        }
    }

    private void countWithoutData(int records) throws DeniedException {
        recordsWithoutData += records;
        if (recordsWithoutData > MOST_RECORDS_WITHOUT_DATA) {
            throw new DeniedException("too many TLS handshakes, alerts or empty records on one connection");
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
