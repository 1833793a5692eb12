package cage.backend.helper.impl;

import cage.core.spi.Channel;
import cage.core.spi.FrameWriter;
import cage.core.spi.Peer;
import cage.core.spi.SystemCallException;
import cage.core.spi.Threads;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** An abstract socket that the helper has dialled, and whose bytes it passes on. */
final class HelperPeer implements Peer, Channel.Receiver {
    private final HelperConnection connection;
    private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    private final CompletableFuture<byte[]> whole = new CompletableFuture<>();
    private final HelperConnection.Response reply;

    HelperPeer(HelperConnection connection, String address) throws IOException {
        this.connection = connection;
        connection.expectReply();
        connection.forwardTo(this);
        reply = connection.ask(new FrameWriter().begin(HelperConnection.DIAL).putText(address));
        if (reply.errno() != 0) {
            throw new SystemCallException("connect to " + address, reply.errno());
        }
    }

    @Override
    public int pid() {
        return reply.results().get(0);
    }

    @Override
    public long uid() {
        return Integer.toUnsignedLong(reply.results().get(1));
    }

    @Override
    public Optional<byte[]> reply(Duration timeout) {
        return Threads.await(whole, timeout) ? Optional.of(whole.join()) : Optional.empty();
    }

    @Override
    public void received(ByteBuffer chunk) {
        byte[] kept = new byte[Math.min(chunk.remaining(), LONGEST_REPLY - bytes.size())];
        chunk.get(kept);
        bytes.writeBytes(kept);
    }

    @Override
    public void closed() {
        whole.complete(bytes.toByteArray());
    }

    @Override
    public void close() {
        connection.close();
    }
}
