package cage.gateway.io.impl;

import cage.api.SandboxException;
import cage.core.spi.Threads;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.IoEventLoop;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.epoll.EpollIoHandler;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One event loop, with the buffers that all its connections use in turn. */
final class Loop {
    static final int LARGEST_READ = 256 << 10;

    final IoEventLoop events;

    /** What was read last, and a view of it. */
    final ByteBuffer incoming = ByteBuffer.allocateDirect(LARGEST_READ);

    final ByteBuf incomingView = Unpooled.wrappedBuffer(incoming);

    /** For bytes that are not yet outside the heap. */
    final ByteBuffer outgoing = ByteBuffer.allocateDirect(LARGEST_READ);

    // Guarded by the lock of Loops.
    int users;

    @Nullable
    Future<?> retirement;

    private final Thread thread;
    private final CompletableFuture<Runnable> work = new CompletableFuture<>();

    Loop(String name) throws SandboxException {
        thread = Threads.daemon(name, () -> work.join().run());
        Threads.start(thread);
        Executor onThread = work::complete;
        try {
            events = new SingleThreadIoEventLoop(null, onThread, EpollIoHandler.newFactory());
            events.execute(() -> {});
        } catch (RuntimeException e) {
            throw new SandboxException("cannot start the gateway: " + e.getMessage(), e);
        } finally {
            work.complete(() -> {});
        }
    }

    /** Ends the thread, and waits for that unless it is the current one. */
    void stop() {
        var unused = events.shutdownGracefully(0, 0, TimeUnit.SECONDS);
        Threads.join(thread);
    }
}
