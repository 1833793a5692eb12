package cage.gateway.impl;

import cage.core.spi.Hatch;
import cage.gateway.io.impl.Causes;
import cage.gateway.io.impl.Scope;
import cage.gateway.io.impl.Streams;
import cage.gateway.io.impl.Watched;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.Socket;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** The gateway's connection to an init, as {@code io/hatch.h} describes it. */
final class HatchClient implements Watched.Handler {
    private static final int ASKED_AT_ONCE = 16;

    private record Request(byte kind, CompletableFuture<Watched> answer) {}

    private final Watched watched;
    private final Queue<Request> unsent = new ArrayDeque<>();
    private final Queue<Request> unanswered = new ArrayDeque<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private Consumer<Watched> taker = Watched::close;

    private HatchClient(Watched watched) {
        this.watched = watched;
    }

    static HatchClient dial(Scope scope, Hatch hatch) throws IOException {
        Watched watched = new Watched(scope, Socket.newSocketDomain());
        try {
            watched.socket().connect(new DomainSocketAddress(hatch.path()));
        } catch (IOException e) {
            throw new IOException(
                    "cannot reach the sandbox's init through " + hatch.path() + " (" + Causes.describe(e)
                            + "); this JVM must be allowed to read its children's descriptors in /proc",
                    e);
        }
        // The pid still names the init if that has not exited since.
        if (Streams.peerPid(watched.socket()) != hatch.init().pid()
                || !hatch.init().isCurrent()) {
            throw new IOException("the sandbox has ended");
        }
        return on(watched);
    }

    /** Uses a connection that has been made, perhaps by an earlier gateway. */
    static HatchClient on(Watched watched) {
        HatchClient client = new HatchClient(watched);
        watched.await(client, true, false);
        return client;
    }

    Watched connection() {
        return watched;
    }

    /** Asks for a socket of the sandbox's network. */
    CompletableFuture<Watched> ask(byte kind) {
        Request request = new Request(kind, new CompletableFuture<>());
        unsent.add(request);
        sendRequests();
        return request.answer();
    }

    /** Asks for the connections of a sandbox that has no network of its own. Completes once they come here. */
    CompletableFuture<Watched> takeConnections(Consumer<Watched> connections) {
        taker = connections;
        return ask(Hatch.CONNECTIONS);
    }

    /** Completes when the init has gone, or after {@link #close}. */
    CompletableFuture<Void> closed() {
        return closed;
    }

    /** Netty cannot tell a byte without a socket from no byte. So it reads only when one waits, and once. */
    @Override
    public void ready(boolean readable, boolean writable) throws IOException {
        int descriptor = receive();
        Request request = unanswered.peek();
        if (descriptor > 0 && (request == null || request.kind() == Hatch.CONNECTIONS)) {
            taker.accept(new Watched(watched.scope(), new Socket(descriptor)));
        } else if (descriptor > 0) {
            unanswered.remove().answer().complete(new Watched(watched.scope(), new Socket(descriptor)));
        } else if (hasHungUp()) {
            close();
        } else if (request != null && request.kind() == Hatch.CONNECTIONS) {
            unanswered.remove().answer().complete(watched);
        } else if (request != null) {
            unanswered
                    .remove()
                    .answer()
                    .completeExceptionally(new IOException("the sandbox's init could not pass a socket"));
        }
        sendRequests();
    }

    @Override
    public void failed(Throwable cause) {
        close();
    }

    /** Takes the connections that wait, and no more. */
    void close() {
        if (watched.socket().isOpen() && unanswered.isEmpty()) {
            for (int descriptor = receive(); descriptor > 0; descriptor = receive()) {
                taker.accept(new Watched(watched.scope(), new Socket(descriptor)));
            }
        }
        watched.close();
        unanswered.addAll(unsent);
        unsent.clear();
        while (!unanswered.isEmpty()) {
            unanswered.remove().answer().completeExceptionally(new IOException("the sandbox has ended"));
        }
        closed.complete(null);
    }

    private int receive() {
        try {
            return watched.socket().recvFd();
        } catch (IOException e) {
            return 0;
        }
    }

    /** Sending nothing fails only then. */
    private boolean hasHungUp() {
        try {
            watched.probe();
            return false;
        } catch (IOException e) {
            return true;
        }
    }

    private void sendRequests() {
        ByteBuf kinds = Unpooled.buffer(ASKED_AT_ONCE);
        while (!unsent.isEmpty() && unanswered.size() < ASKED_AT_ONCE) {
            kinds.writeByte(unsent.element().kind());
            unanswered.add(unsent.remove());
        }
        try {
            if (watched.socket().isOpen()) {
                watched.write(kinds);
            }
        } catch (IOException e) {
            // Then they are still unsent.
        }
        if (kinds.isReadable()) {
            close();
        }
    }
}
