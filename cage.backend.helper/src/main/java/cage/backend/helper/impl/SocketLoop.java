package cage.backend.helper.impl;

import cage.core.spi.Channel;
import cage.core.spi.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one thread that reads every connection. */
final class SocketLoop implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(SocketLoop.class);

    private final Selector selector = Selector.open();
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(256 << 10);
    private final Thread thread = Threads.daemon("helper-sockets", this::work);

    SocketLoop() throws IOException {
        try {
            Threads.start(thread);
        } catch (IOException e) {
            selector.close();
            throw e;
        }
    }

    /** Delivers what arrives on a socket, until its end or until it is closed. */
    void listen(SocketChannel socket, Channel.Receiver receiver) throws IOException {
        try {
            socket.register(selector, SelectionKey.OP_READ, receiver);
            selector.wakeup();
        } catch (ClosedSelectorException | CancelledKeyException e) {
            throw new IOException("the backend has stopped", e);
        }
    }

    /** Ends a connection at once, even if a fork has copied it. The selector then releases the descriptor. */
    void close(SocketChannel socket) {
        try (socket) {
            socket.shutdownOutput().shutdownInput();
        } catch (IOException e) {
            LOG.trace("A connection had already ended", e);
        }
        selector.wakeup();
    }

    @Override
    public void close() {
        try {
            List<SelectionKey> keys = List.copyOf(selector.keys());
            selector.close();
            Threads.join(thread);
            for (SelectionKey key : keys) {
                if (key.channel().isOpen()) {
                    key.channel().close();
                    ((Channel.Receiver) key.attachment()).closed();
                }
            }
        } catch (IOException e) {
            LOG.warn("Cannot close the selector", e);
        }
    }

    private void work() {
        while (selector.isOpen()) {
            try {
                selector.select(this::read);
            } catch (ClosedSelectorException e) {
                return;
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                LOG.error("A connection to a sandbox failed", e);
            }
        }
    }

    private void read(SelectionKey key) {
        Channel.Receiver receiver = (Channel.Receiver) key.attachment();
        int count;
        try {
            count = ((SocketChannel) key.channel()).read(buffer.clear());
        } catch (ClosedChannelException e) {
            return;
        } catch (IOException e) {
            count = -1; // a peer that leaves with bytes unread resets the connection
        }
        if (count < 0) {
            key.cancel();
            receiver.closed();
        } else if (count > 0) {
            receiver.received(buffer.flip());
        }
    }
}
