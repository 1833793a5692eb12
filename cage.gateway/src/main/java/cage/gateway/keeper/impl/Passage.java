package cage.gateway.keeper.impl;

import cage.core.spi.Threads;
import cage.gateway.io.impl.Streams;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.Socket;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;

/** The Unix socket through which descriptors get to a keeper. Anyone can dial it, so each end checks the other's pid. */
final class Passage implements Closeable {
    private static final int BACKLOG = 128;
    private static final int ADDRESS_ROOM = 128;

    private interface Attempt {
        int make() throws IOException;
    }

    private final Socket socket;

    private Passage(Socket socket) {
        this.socket = socket;
    }

    /** Returns a socket that listens at an abstract address. */
    static Socket listen(String address) throws IOException {
        Socket listener = Socket.newSocketDomain();
        try {
            listener.bind(new DomainSocketAddress("\0" + address));
            listener.listen(BACKLOG);
            return listener;
        } catch (IOException e) {
            listener.close();
            throw e;
        }
    }

    static Passage accept(Socket listener, long pid) throws IOException {
        while (true) {
            Passage passage =
                    new Passage(new Socket(retry(() -> listener.accept(new byte[ADDRESS_ROOM]), fd -> fd >= 0)));
            if (passage.leadsTo(pid)) {
                return passage;
            }
            passage.close();
        }
    }

    static Passage dial(String address, long pid) throws IOException {
        Passage passage = new Passage(Socket.newSocketDomain());
        try {
            passage.socket.connect(new DomainSocketAddress("\0" + address));
            if (!passage.leadsTo(pid)) {
                throw new IOException("another process has taken its socket");
            }
            return passage;
        } catch (IOException e) {
            passage.close();
            throw e;
        }
    }

    void send(Socket sent) throws IOException {
        retry(() -> socket.sendFd(sent.intValue()), count -> count >= 0);
    }

    Socket receive() throws IOException {
        int descriptor = retry(socket::recvFd, result -> result != 0);
        if (descriptor < 0) {
            throw new IOException("its caller has gone");
        }
        return new Socket(descriptor);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private boolean leadsTo(long pid) throws IOException {
        return Streams.peerPid(socket) == pid;
    }

    /** Netty's sockets never block. */
    private static int retry(Attempt attempt, IntPredicate succeeded) throws IOException {
        long deadline = System.nanoTime() + Threads.PATIENCE.toNanos();
        while (System.nanoTime() - deadline < 0) {
            int result = attempt.make();
            if (succeeded.test(result)) {
                return result;
            }
            Threads.uninterruptibly(Keeper.GLANCE, nanos -> {
                TimeUnit.NANOSECONDS.sleep(nanos);
                return true;
            });
        }
        throw new IOException("the sockets could not be passed in time");
    }
}
