package cage.backend.jnr.impl;

import cage.core.spi.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import jnr.ffi.Platform;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one thread that waits on every channel and pidfd. */
final class EpollLoop implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(EpollLoop.class);
    private static final int EPOLL_CTL_ADD = 1;
    private static final int EPOLL_CTL_DEL = 2;
    private static final int BATCH = 32;

    /** The ints in a struct epoll_event, which is packed on x86-64. Its last but one holds the key. */
    private static final int EVENT_INTS = Platform.getNativePlatform().getCPU() == Platform.CPU.X86_64 ? 3 : 4;

    private final Descriptor epoll;
    private final Descriptor alarm;
    private final Map<Integer, Watch> watches = new ConcurrentHashMap<>();
    private final AtomicInteger keys = new AtomicInteger();
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(256 << 10);
    private final Thread thread = Threads.daemon("jnr-epoll", this::work);
    private volatile boolean closed;

    /** A descriptor that is being watched. Closing this closes the descriptor. */
    final class Watch implements Closeable {
        private final int key = keys.incrementAndGet();
        private final Descriptor descriptor;
        private final Runnable onReadable;

        private Watch(Descriptor descriptor, Runnable onReadable) {
            this.descriptor = descriptor;
            this.onReadable = onReadable;
        }

        /** Closing alone would not end the watch while a fork has a copy of the descriptor. */
        void cancel() {
            if (watches.remove(key) != null) {
                descriptor.attempt(
                        fd -> epoll.attempt(set -> Linux.C.epoll_ctl(set, EPOLL_CTL_DEL, fd, new int[EVENT_INTS])));
            }
        }

        @Override
        public void close() {
            cancel();
            descriptor.close();
        }
    }

    EpollLoop() throws IOException {
        epoll = new Descriptor(Linux.call("create an epoll set", () -> Linux.C.epoll_create1(Linux.O_CLOEXEC)));
        try {
            alarm = new Descriptor(Linux.call("create an eventfd", () -> Linux.C.eventfd(0, Linux.O_CLOEXEC)));
            start(watch(alarm, () -> {}));
        } catch (IOException e) {
            epoll.close();
            throw e;
        }
        try {
            Threads.start(thread);
        } catch (IOException e) {
            alarm.close();
            epoll.close();
            throw e;
        }
    }

    /** Returns a watch that is not yet started, so that its action can find it. */
    Watch watch(Descriptor descriptor, Runnable onReadable) {
        return new Watch(descriptor, onReadable);
    }

    /** Runs the watch's action on the loop's thread whenever its descriptor can be read. */
    void start(Watch watch) throws IOException {
        int[] event = new int[EVENT_INTS];
        event[0] = Linux.POLLIN;
        event[EVENT_INTS - 2] = watch.key;
        watches.put(watch.key, watch);
        try {
            watch.descriptor.call(
                    "watch a descriptor", fd -> epoll.attempt(set -> Linux.C.epoll_ctl(set, EPOLL_CTL_ADD, fd, event)));
        } catch (IOException e) {
            watches.remove(watch.key);
            throw e;
        }
    }

    /** Returns a buffer for use on the loop's thread. */
    ByteBuffer buffer() {
        return buffer.clear();
    }

    @Override
    public void close() {
        closed = true;
        alarm.attempt(fd -> Linux.C.write(fd, ByteBuffer.wrap(new byte[] {1, 0, 0, 0, 0, 0, 0, 0}), Long.BYTES));
        Threads.join(thread);
        watches.values().forEach(Watch::close);
        epoll.close();
    }

    private void work() {
        int[] events = new int[BATCH * EVENT_INTS];
        while (!closed) {
            long count = epoll.attempt(set -> Linux.C.epoll_wait(set, events, BATCH, -1));
            for (int i = 1; i <= count; i++) {
                Watch watch = watches.get(events[i * EVENT_INTS - 2]);
                try {
                    if (watch != null) {
                        watch.onReadable.run();
                    }
                } catch (RuntimeException | OutOfMemoryError e) {
                    LOG.error("A connection to a sandbox failed", e);
                }
            }
        }
    }
}
