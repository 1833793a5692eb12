package cage.gateway.dns.impl;

import cage.gateway.io.impl.Watched;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** DNS over UDP. */
public final class DatagramServer implements Watched.Handler {
    private static final Logger LOG = LoggerFactory.getLogger(DatagramServer.class);

    private final Watched watched;
    private final Responder responder;

    private DatagramServer(Watched watched, Responder responder) {
        this.watched = watched;
        this.responder = responder;
    }

    /** Binds a socket, and answers on it until it is closed. */
    public static void serve(Watched watched, InetSocketAddress at, Responder responder) throws IOException {
        watched.bind(at);
        watched.await(new DatagramServer(watched, responder), true, false);
    }

    @Override
    public void ready(boolean readable, boolean writable) throws IOException {
        watched.receive(
                Query.LONGEST,
                (message, client) -> Query.parse(message).ifPresent(query -> {
                    var unused = responder.answer(query).thenAccept(answer -> send(answer, client));
                }));
    }

    private void send(ByteBuf answer, InetSocketAddress client) {
        try {
            if (watched.socket().isOpen()) {
                watched.send(answer, client);
            }
        } catch (IOException e) {
            failed(e);
        }
    }

    /** It concerns one datagram, whose client asks again. */
    @Override
    public void failed(Throwable cause) {
        LOG.debug("A DNS query stays unanswered", cause);
    }
}
