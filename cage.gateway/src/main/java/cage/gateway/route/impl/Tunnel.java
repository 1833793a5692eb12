package cage.gateway.route.impl;

import cage.gateway.spi.Stage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;

/** Asks a proxy for a connection to the server. Until it has one, the sandbox is not read and hears nothing. */
abstract class Tunnel extends Stage {
    private boolean open;

    /** Sends the first message. */
    abstract void begin() throws IOException;

    /** Takes the next byte from the proxy, and returns whether what follows is the server's. */
    abstract boolean take(int b) throws IOException;

    final void send(byte[] message) throws IOException {
        super.fromSandbox(Unpooled.wrappedBuffer(message));
    }

    @Override
    public final void serverReady() throws IOException {
        begin();
    }

    @Override
    public final void fromServer(ByteBuf bytes) throws IOException {
        while (!open && bytes.isReadable()) {
            open = take(bytes.readUnsignedByte());
            if (open) {
                super.serverReady();
            }
        }
        if (bytes.isReadable()) {
            super.fromServer(bytes);
        }
    }

    @Override
    public final void serverEnded() throws IOException {
        if (!open) {
            throw new IOException("it closed the connection without an answer");
        }
        super.serverEnded();
    }
}
