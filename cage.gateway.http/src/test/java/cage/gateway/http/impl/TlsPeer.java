package cage.gateway.http.impl;

import cage.gateway.spi.Stage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;

/** A client or a server at one end of a chain of stages. */
final class TlsPeer extends Stage {
    final Tape heard = new Tape();
    final TlsEnd tls;
    boolean ended;

    private final SSLEngine engine;
    private final ByteBuf outbox = Unpooled.buffer();

    TlsPeer(SSLEngine engine) {
        this.engine = engine;
        tls = new TlsEnd(engine, outbox::writeBytes);
    }

    String protocol() {
        return engine.getApplicationProtocol();
    }

    void say(String text) throws IOException {
        tls.write(Tape.bytes(text));
        tls.flush();
    }

    /** It bypasses its own end, which has the gateway's limit. */
    void renewKeys() throws IOException {
        ByteBuffer record = ByteBuffer.allocate(engine.getSession().getPacketBufferSize());
        engine.beginHandshake();
        engine.wrap(ByteBuffer.allocate(0), record);
        outbox.writeBytes(record.flip());
    }

    /** Sends a record of a handshake as one for each of its bytes, none of which asks for an answer. */
    void splinter() {
        ByteBuf whole = outbox.copy().skipBytes(5);
        outbox.clear();
        while (whole.isReadable()) {
            outbox.writeBytes(new byte[] {22, 3, 3, 0, 1, whole.readByte()});
        }
    }

    /** Reads what has come and sends what waits, in pieces of this size. Returns whether it sent any. */
    boolean turn(int piece) throws IOException {
        tls.read(heard);
        boolean sends = outbox.isReadable();
        while (outbox.isReadable()) {
            ByteBuf bytes = outbox.readSlice(Math.min(piece, outbox.readableBytes()));
            if (engine.getUseClientMode()) {
                super.fromSandbox(bytes);
            } else {
                super.fromServer(bytes);
            }
        }
        outbox.clear();
        return sends;
    }

    /** Shuts its socket for writing. */
    void shutDown() throws IOException {
        if (engine.getUseClientMode()) {
            super.sandboxEnded();
        } else {
            super.serverEnded();
        }
    }

    @Override
    public void fromSandbox(ByteBuf bytes) {
        tls.receive(bytes);
    }

    @Override
    public void fromServer(ByteBuf bytes) {
        tls.receive(bytes);
    }

    @Override
    public void sandboxEnded() {
        ended = true;
    }

    @Override
    public void serverEnded() {
        ended = true;
    }
}
