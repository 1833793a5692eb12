package cage.gateway.io.impl;

import io.netty.buffer.ByteBuf;
import io.netty.channel.IoEvent;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoEvent;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.DatagramSocketAddress;
import io.netty.channel.unix.FileDescriptor;
import io.netty.channel.unix.Socket;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A socket of a {@link Scope}, which never blocks. It can pass from one handler to the next. */
public final class Watched {
    /** What to do when it is ready. */
    public interface Handler {
        /** Both are true after an error, which the next call on the socket reports. */
        void ready(boolean readable, boolean writable) throws IOException;

        /** {@link #ready} has thrown. The socket must not stay ready for nothing. */
        void failed(Throwable cause);
    }

    private static final int EPOLLHUP = 0x10;
    private static final int TROUBLE = EpollIoOps.EPOLLERR.value() | EPOLLHUP;

    /** Whether it has had a turn at the news of another socket. */
    boolean servedAhead;

    private final Scope scope;
    private final Socket socket;
    private @Nullable Handler handler;
    private @Nullable IoRegistration registration;
    private int wanted;
    private int found;

    /** Takes a socket over. */
    public Watched(Scope scope, Socket socket) {
        this.scope = scope;
        this.socket = socket;
        scope.add(this);
    }

    public Socket socket() {
        return socket;
    }

    public Scope scope() {
        return scope;
    }

    /** Says what to wait for. With neither, not even an error is heard of. */
    public void await(Handler next, boolean reading, boolean writing) {
        handler = next;
        int events = (reading ? EpollIoOps.EPOLLIN.value() : 0) | (writing ? EpollIoOps.EPOLLOUT.value() : 0);
        if (events == wanted || !socket.isOpen()) {
            return;
        }
        wanted = events;
        if (registration == null) {
            registration = scope.loop
                    .events
                    .register(new Registrant())
                    .syncUninterruptibly()
                    .getNow();
        }
        if (events == 0) {
            // Netty cannot add events to a registration that has had none.
            registration.cancel();
            registration = null;
        } else {
            registration.submit(EpollIoOps.valueOf(events));
        }
    }

    /** Stops or resumes the calls to a handler that only reads. */
    public void keepReading(boolean reading) {
        await(Objects.requireNonNull(handler), reading, false);
    }

    /** Binds it, unless it has come bound from another gateway. */
    public void bind(InetSocketAddress at) throws IOException {
        if (socket.localAddress().getPort() == 0) {
            socket.bind(at);
        }
    }

    /** Returns up to this many bytes, lent until the next read on this loop, or null at the end of the stream. */
    public @Nullable ByteBuf read(int most) throws IOException {
        int count = socket.recv(scope.loop.incoming, 0, most);
        return count < 0 ? null : scope.loop.incomingView.setIndex(0, count);
    }

    /** Sends what the kernel takes at once, and moves the buffer's reader past that. */
    public void write(ByteBuf bytes) throws IOException {
        while (bytes.isReadable()) {
            ByteBuffer part = direct(bytes);
            int sent = socket.send(part, part.position(), part.limit());
            bytes.skipBytes(sent);
            if (sent < part.remaining()) {
                return;
            }
        }
    }

    /** Throws if the peer of a Unix socket has gone. */
    public void probe() throws IOException {
        socket.send(scope.loop.outgoing, 0, 0);
    }

    /** Takes one datagram with its sender, or returns false if none waits. */
    public boolean receive(int most, BiConsumer<ByteBuf, InetSocketAddress> taker) throws IOException {
        DatagramSocketAddress sender = socket.recvFrom(scope.loop.incoming, 0, most);
        if (sender != null) {
            taker.accept(scope.loop.incomingView.setIndex(0, sender.receivedAmount()), sender);
        }
        return sender != null;
    }

    /** Sends one datagram, or drops it. */
    public void send(ByteBuf bytes, InetSocketAddress to) throws IOException {
        ByteBuffer all = direct(bytes);
        socket.sendTo(all, all.position(), all.limit(), to.getAddress(), to.getPort());
    }

    /** Closes it, once. A stream's peer gets a reset unless {@link Streams#endCleanly} came first. */
    public void close() {
        if (socket.isOpen()) {
            scope.remove(this);
            if (registration != null) {
                registration.cancel();
            }
            Streams.discard(socket);
        }
    }

    void takeTurn() {
        Handler current = Objects.requireNonNull(handler);
        int events = socket.isOpen() ? found & wanted : 0;
        try {
            if (events != 0) {
                current.ready((events & EpollIoOps.EPOLLIN.value()) != 0, (events & EpollIoOps.EPOLLOUT.value()) != 0);
            }
        } catch (IOException | RuntimeException | Error e) {
            // The loop would pause for a second, and all its sandboxes with it.
            current.failed(e);
        }
    }

    private ByteBuffer direct(ByteBuf bytes) {
        if (bytes.isDirect() && bytes.nioBufferCount() == 1) {
            return bytes.internalNioBuffer(bytes.readerIndex(), bytes.readableBytes());
        }
        ByteBuffer copy = scope.loop.outgoing.clear().limit(Math.min(bytes.readableBytes(), Loop.LARGEST_READ));
        bytes.getBytes(bytes.readerIndex(), copy);
        return copy.flip();
    }

    private final class Registrant implements EpollIoHandle {
        @Override
        public FileDescriptor fd() {
            return socket;
        }

        @Override
        public void handle(IoRegistration unused, IoEvent event) {
            int events = ((EpollIoEvent) event).ops().value();
            found = (events & TROUBLE) != 0 ? wanted : events;
            scope.rota.ready(Watched.this);
        }

        @Override
        public void close() {
            Watched.this.close();
        }
    }
}
