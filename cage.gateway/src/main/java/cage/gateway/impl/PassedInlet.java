package cage.gateway.impl;

import cage.gateway.io.impl.Streams;
import cage.gateway.io.impl.Watched;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.EOFException;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** For a sandbox without a network namespace. The init passes each connection on, as {@code landlock/tcp.h} describes. */
final class PassedInlet implements Inlet {
    /** The port and the address, which come first on the connection. */
    private static final int DESTINATION = Short.BYTES + Integer.BYTES;

    private static final int MOST_UNANNOUNCED = 512;

    private final HatchClient hatch;
    private final Arrivals arrivals;
    private final Set<Announcement> unannounced = new LinkedHashSet<>();
    private final CompletableFuture<Void> emptied = new CompletableFuture<>();
    private boolean closed;

    PassedInlet(HatchClient hatch, Arrivals arrivals) {
        this.hatch = hatch;
        this.arrivals = arrivals;
    }

    @Override
    public CompletableFuture<?> open() {
        return hatch.takeConnections(this::take);
    }

    @Override
    public CompletableFuture<?> expect(int address, int port) {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public boolean isBusy() {
        return !unannounced.isEmpty();
    }

    @Override
    public CompletableFuture<?> close() {
        hatch.close();
        closed = true;
        forget(null);
        return emptied;
    }

    private void take(Watched connection) {
        Announcement announcement = new Announcement(connection);
        try {
            if (unannounced.size() == MOST_UNANNOUNCED) {
                throw new IOException("too many connections have not said where they lead");
            }
            unannounced.add(announcement);
            Streams.prepare(connection.socket());
            announcement.ready(true, false);
        } catch (IOException e) {
            announcement.failed(e);
        }
    }

    private void forget(@Nullable Announcement announcement) {
        unannounced.remove(announcement);
        if (closed && unannounced.isEmpty()) {
            emptied.complete(null);
        }
    }

    private final class Announcement implements Watched.Handler {
        private final Watched connection;
        private final ByteBuf destination = Unpooled.buffer(DESTINATION);

        Announcement(Watched connection) {
            this.connection = connection;
        }

        @Override
        public void ready(boolean readable, boolean writable) throws IOException {
            ByteBuf bytes = connection.read(DESTINATION - destination.readableBytes());
            if (bytes == null) {
                throw new EOFException();
            }
            boolean whole = destination.writeBytes(bytes).readableBytes() == DESTINATION;
            connection.await(this, !whole, false);
            if (whole) {
                arrivals.arrived(connection, destination.getInt(Short.BYTES), destination.getUnsignedShort(0));
                forget(this);
            }
        }

        @Override
        public void failed(Throwable cause) {
            connection.close();
            forget(this);
        }
    }
}
