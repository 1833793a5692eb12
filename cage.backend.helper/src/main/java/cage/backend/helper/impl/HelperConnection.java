package cage.backend.helper.impl;

import cage.core.spi.Carriers;
import cage.core.spi.Channel;
import cage.core.spi.FrameWriter;
import cage.core.spi.Threads;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One connection to the helper: a request, its reply, and then whatever else arrives. See {@code helper.h}. */
final class HelperConnection implements Channel.Receiver, Closeable {
    static final int STREAMS = 1;
    static final int SPAWN = 2;
    static final int ENTER = 3;
    static final int SIGNAL = 4;
    static final int WATCH = 5;
    static final int DIAL = 6;

    /** The helper died before it replied, so the request can be made again. */
    static final class LostException extends IOException {
        private static final long serialVersionUID = 1L;

        LostException() {
            super("cage-helper died during the request");
        }
    }

    /** An errno, and results that depend on the request. */
    record Response(int errno, List<Integer> results) {}

    private final HelperProcess helper;
    private final SocketChannel socket;
    private final SocketLoop loop;
    private final ByteBuffer replyBytes = ByteBuffer.allocate(5 * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    private final ByteArrayOutputStream early = new ByteArrayOutputStream();
    private final CompletableFuture<Response> reply = new CompletableFuture<>();
    private Channel.@Nullable Receiver next;
    private boolean listening;
    private boolean expectsReply;
    private boolean ended;

    HelperConnection(HelperProcess helper, SocketLoop loop) throws IOException {
        this.helper = helper;
        this.loop = loop;
        socket = helper.connect();
    }

    HelperProcess helper() {
        return helper;
    }

    /** Sends the request, and returns its reply to come. That fails if the connection ends first. */
    CompletableFuture<Response> send(FrameWriter request) throws IOException {
        try {
            write(request.end().toBuffer());
        } catch (IOException e) {
            throw new LostException();
        }
        synchronized (this) {
            expectsReply = true;
            listen();
        }
        return reply;
    }

    /** Sends the request and waits for its reply. Returns empty if there is none in time. */
    Optional<Response> ask(FrameWriter request, Duration timeout) throws IOException {
        if (!Threads.await(send(request), timeout)) {
            return Optional.empty();
        }
        if (reply.isCompletedExceptionally()) {
            throw new LostException();
        }
        return Optional.of(reply.join());
    }

    Response ask(FrameWriter request) throws IOException {
        return ask(request, Threads.PATIENCE)
                .orElseThrow(() -> new IOException("cage-helper does not answer; it may be stopped"));
    }

    boolean isAnswered() {
        return reply.isDone();
    }

    /** For a connection that has been answered. */
    boolean succeeded() {
        return !reply.isCompletedExceptionally() && reply.join().errno() == 0;
    }

    /** For a connection that has succeeded. */
    Response reply() {
        return reply.join();
    }

    /** Names who gets what follows the reply. A failure can be reported before this call, and is kept for it. */
    void forwardTo(Channel.Receiver receiver) throws IOException {
        synchronized (this) {
            next = receiver;
            if (early.size() > 0) {
                receiver.received(ByteBuffer.wrap(early.toByteArray()));
            }
            if (!ended) {
                listen();
                return;
            }
        }
        receiver.closed();
    }

    /** Says that the reply is still to come, for a connection whose later bytes follow it at once. */
    synchronized void expectReply() {
        expectsReply = true;
    }

    void write(ByteBuffer bytes) throws IOException {
        socket.write(bytes);
        if (bytes.hasRemaining()) {
            Carriers.spare(() -> {
                writeRest(bytes);
                return bytes;
            });
        }
    }

    @Override
    public void received(ByteBuffer bytes) {
        Channel.Receiver receiver;
        synchronized (this) {
            while (expectsReply && replyBytes.hasRemaining() && bytes.hasRemaining()) {
                replyBytes.put(bytes.get());
            }
            receiver = next;
            while (receiver == null && bytes.hasRemaining()) {
                early.write(bytes.get());
            }
        }
        if (!replyBytes.hasRemaining() && !reply.isDone()) {
            reply.complete(new Response(
                    replyBytes.getInt(0),
                    List.of(replyBytes.getInt(4), replyBytes.getInt(8), replyBytes.getInt(12), replyBytes.getInt(16))));
        }
        if (receiver != null && bytes.hasRemaining()) {
            receiver.received(bytes);
        }
    }

    @Override
    public void closed() {
        Channel.Receiver receiver;
        synchronized (this) {
            ended = true;
            receiver = next;
        }
        if (expectsReply && !reply.isDone()) {
            reply.completeExceptionally(new LostException());
        }
        if (receiver != null) {
            receiver.closed();
        }
    }

    @Override
    public void close() {
        loop.close(socket);
    }

    private void listen() throws IOException {
        if (!listening) {
            loop.listen(socket, this);
            listening = true;
        }
    }

    private void writeRest(ByteBuffer bytes) throws IOException {
        boolean interrupted = false;
        try (Selector writable = Selector.open()) {
            socket.register(writable, SelectionKey.OP_WRITE);
            while (bytes.hasRemaining()) {
                interrupted |= Thread.interrupted();
                // With a limit, since closing the socket does not end the wait.
                writable.select(key -> {}, 100);
                socket.write(bytes);
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
