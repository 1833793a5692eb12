package cage.gateway.impl;

import cage.core.spi.AddressRange;
import cage.core.spi.Hatch;
import cage.gateway.dns.impl.DatagramServer;
import cage.gateway.io.impl.Acceptor;
import cage.gateway.io.impl.Scope;
import cage.gateway.io.impl.Watched;
import cage.gateway.spi.DeniedException;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** For a sandbox with a network namespace. The gateway listens in there, on sockets that the init has made. */
final class OwnNetworkInlet implements Inlet {
    private static final Logger LOG = LoggerFactory.getLogger(OwnNetworkInlet.class);

    private static final int MOST_LISTENERS = 2 * NameTable.MOST_NAMES;

    // In a refusal, which comes from the address and port that were asked for.
    private static final int SOURCE_ADDRESS = 12;
    private static final int SOURCE_PORT = 20;

    private final Scope scope;
    private final HatchClient hatch;
    private final Entrances entrances;
    private final int nameServer;
    private final Arrivals arrivals;
    private final Map<InetSocketAddress, CompletableFuture<?>> expected = new HashMap<>();

    /** The first thing that each does is to take what waits. */
    private final List<Runnable> closers = new ArrayList<>();

    private @Nullable CompletableFuture<?> tap;

    OwnNetworkInlet(Scope scope, HatchClient hatch, Entrances entrances, int nameServer, Arrivals arrivals) {
        this.scope = scope;
        this.hatch = hatch;
        this.entrances = entrances;
        this.nameServer = nameServer;
        this.arrivals = arrivals;
    }

    @Override
    public CompletableFuture<?> open() {
        return CompletableFuture.allOf(
                use("questions", Hatch.DATAGRAM, socket -> {
                    closers.add(socket::close);
                    DatagramServer.serve(socket, at(nameServer, DNS_PORT), arrivals);
                }),
                listen(nameServer, DNS_PORT));
    }

    @Override
    public CompletableFuture<?> expect(int address, int port) {
        if (tap == null) {
            tap = use("refusals", Hatch.REFUSALS, socket -> {
                RefusalTap refusals = new RefusalTap(socket);
                closers.add(refusals::close);
                socket.await(refusals, true, false);
            });
        }
        CompletableFuture<?> known = expected.get(at(address, port));
        if (known == null || known.isCompletedExceptionally()) {
            if (!scope.hasRoom() || expected.size() >= MOST_LISTENERS) {
                return CompletableFuture.failedFuture(new DeniedException("the sandbox has too many names and ports"));
            }
            known = listen(address, port);
            expected.put(at(address, port), known);
        }
        return known;
    }

    @Override
    public boolean isBusy() {
        return false;
    }

    @Override
    public CompletableFuture<?> close() {
        hatch.close();
        closers.forEach(Runnable::run);
        closers.clear();
        return CompletableFuture.completedFuture(null);
    }

    private CompletableFuture<?> listen(int address, int port) {
        return use(AddressRange.format(address) + ":" + port, Hatch.STREAM, socket -> {
            Acceptor acceptor = Acceptor.listen(
                    socket, at(address, port), connection -> arrivals.arrived(connection, address, port));
            closers.add(acceptor::close);
        });
    }

    private CompletableFuture<?> use(String purpose, byte kind, Use use) {
        CompletableFuture<Watched> found =
                entrances.claim(purpose).map(CompletableFuture::completedFuture).orElseGet(() -> hatch.ask(kind));
        return found.thenAccept(socket -> {
            try {
                use.accept(socket);
                entrances.add(purpose, socket);
            } catch (IOException e) {
                throw new CompletionException(e);
            }
        });
    }

    private static InetSocketAddress at(int address, int port) {
        byte[] bytes = ByteBuffer.allocate(Integer.BYTES).putInt(address).array();
        try {
            return new InetSocketAddress(InetAddress.getByAddress(bytes), port);
        } catch (UnknownHostException e) {
            throw new AssertionError(e);
        }
    }

    private interface Use {
        void accept(Watched socket) throws IOException;
    }

    private final class RefusalTap implements Watched.Handler {
        private static final int MOST_WAITING = 1000;

        private final Watched watched;

        RefusalTap(Watched watched) {
            this.watched = watched;
        }

        @Override
        public void ready(boolean readable, boolean writable) throws IOException {
            takeOne();
        }

        private boolean takeOne() throws IOException {
            ByteBuf packet = watched.read(SOURCE_PORT + Short.BYTES);
            if (packet == null || packet.readableBytes() < SOURCE_PORT + Short.BYTES) {
                return false;
            }
            arrivals.refused(packet.getInt(SOURCE_ADDRESS), packet.getUnsignedShort(SOURCE_PORT));
            return true;
        }

        @Override
        public void failed(Throwable cause) {
            LOG.debug("A refused connection goes unreported", cause);
        }

        void close() {
            try {
                for (int i = 0; i < MOST_WAITING && watched.socket().isOpen() && takeOne(); i++) {
                    // Each has been reported.
                }
            } catch (IOException e) {
                failed(e);
            }
            watched.close();
        }
    }
}
