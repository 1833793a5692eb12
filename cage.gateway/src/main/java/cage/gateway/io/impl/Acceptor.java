package cage.gateway.io.impl;

import io.netty.channel.unix.Socket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.function.Consumer;

/** A listening socket. */
public final class Acceptor implements Watched.Handler {
    private static final int BACKLOG = 4096;
    private static final Duration PAUSE = Duration.ofMillis(100);

    /** Netty writes the peer's address there, after its length. */
    private static final int ADDRESS_ROOM = 26;

    private final Watched listener;
    private final Consumer<Watched> taker;
    private final byte[] peer = new byte[ADDRESS_ROOM];

    private Acceptor(Watched listener, Consumer<Watched> taker) {
        this.listener = listener;
        this.taker = taker;
    }

    /** Binds a socket, and hands each connection to a taker. After a failure the socket is closed. */
    public static Acceptor listen(Watched listener, InetSocketAddress at, Consumer<Watched> taker) throws IOException {
        Socket socket = listener.socket();
        try {
            Streams.prepare(socket);
            socket.setReuseAddress(true);
            listener.bind(at);
            socket.listen(BACKLOG);
        } catch (IOException e) {
            listener.close();
            throw e;
        }
        Acceptor acceptor = new Acceptor(listener, taker);
        listener.await(acceptor, true, false);
        return acceptor;
    }

    @Override
    public void ready(boolean readable, boolean writable) throws IOException {
        acceptOne();
    }

    /** The JVM is out of descriptors, and the connection waits. */
    @Override
    public void failed(Throwable cause) {
        listener.await(this, false, false);
        var unused = listener.scope().schedule(PAUSE, () -> listener.await(this, true, false));
    }

    /** Takes the connections that wait, and no more. */
    public void close() {
        try {
            for (int i = 0; i < BACKLOG && listener.socket().isOpen() && acceptOne(); i++) {
                // Each has gone to the taker.
            }
        } catch (IOException e) {
            // The rest are reset.
        } finally {
            listener.close();
        }
    }

    private boolean acceptOne() throws IOException {
        int accepted = listener.socket().accept(peer);
        if (accepted >= 0) {
            taker.accept(new Watched(listener.scope(), new Socket(accepted)));
        }
        return accepted >= 0;
    }
}
