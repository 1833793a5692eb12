package cage.gateway.inspect.impl;

import cage.gateway.spi.DeniedException;
import cage.gateway.spi.Stage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a TLS server name or an HTTP host that differs from the name connected to, since one address often serves
 * many names. The sandbox's first bytes tell the protocol, whatever the port. While they could be plain TCP, whose
 * client may be waiting for an answer, they pass as they come.
 */
public final class Inspector extends Stage {
    private final Destination destination;
    private final Onward onward = new Onward();
    private final byte[] first = new byte[Opening.LENGTH];
    private int seen;
    private boolean serverSpoke;
    private @Nullable Watch watch;

    private Inspector(Destination destination) {
        this.destination = destination;
    }

    /**
     * Returns the stage for one connection.
     *
     * @param host in lower case and ASCII, with no dot at its end
     * @param port as the sandbox knows it
     * @param hostService whether a client may leave the name out, and speak what cannot be checked
     */
    public static Stage of(String host, int port, boolean hostService) {
        return new Inspector(new Destination(host, port, hostService));
    }

    @Override
    public void fromSandbox(ByteBuf bytes) throws IOException {
        if (watch != null) {
            watch.fromSandbox(bytes);
            return;
        }
        int earlier = seen;
        int count = Math.min(bytes.readableBytes(), first.length - seen);
        bytes.getBytes(bytes.readerIndex(), first, seen, count);
        seen += count;
        Opening opening = Opening.of(first, seen, destination.web());
        if (opening == Opening.UNKNOWN) {
            if (destination.port() != 443 || first[0] != TlsWatch.HANDSHAKE) {
                passFirst();
            }
            return;
        }
        if (opening == Opening.SSL2 && !destination.hostService()) {
            throw new DeniedException("an SSL 2 hello has no server name");
        }
        Watch chosen = opening == Opening.TLS
                ? new TlsWatch(destination, onward)
                : new HttpWatch(destination, onward, serverSpoke);
        watch = chosen;
        if (earlier > 0) {
            chosen.fromSandbox(Unpooled.wrappedBuffer(first, 0, earlier));
        }
        chosen.fromSandbox(bytes);
    }

    private void passFirst() throws IOException {
        int from = onward.ahead;
        onward.ahead = seen;
        if (seen > from) {
            super.fromSandbox(Unpooled.wrappedBuffer(first, from, seen - from));
        }
    }

    @Override
    public void fromServer(ByteBuf bytes) throws IOException {
        serverSpoke = true;
        if (watch != null) {
            int start = bytes.readerIndex();
            watch.fromServer(bytes);
            bytes.readerIndex(start);
        }
        super.fromServer(bytes);
    }

    @Override
    public void sandboxEnded() throws IOException {
        if (watch != null) {
            watch.sandboxEnded();
        } else {
            passFirst();
            super.sandboxEnded();
        }
    }

    @Override
    public void serverEnded() throws IOException {
        if (watch != null) {
            watch.serverEnded();
        }
        super.serverEnded();
    }

    private final class Onward implements Watch.Outlet {
        /** How many of the watch's bytes the server has had already. */
        private int ahead;

        @Override
        public void write(ByteBuf bytes) throws IOException {
            int repeated = Math.min(ahead, bytes.readableBytes());
            ahead -= repeated;
            if (bytes.skipBytes(repeated).isReadable()) {
                Inspector.super.fromSandbox(bytes);
            }
        }

        @Override
        public void end() throws IOException {
            Inspector.super.sandboxEnded();
        }
    }
}
