package cage.core.sandbox.impl;

import cage.api.SandboxException;
import cage.core.spi.Threads;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a pipe, and gives up its descriptor as soon as all that it will ever hold has been read or absorbed. */
final class PipeReader extends InputStream {
    /** Opens the pipe's other end. */
    interface WritingEnd {
        OutputStream open() throws IOException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(PipeReader.class);

    private final ReentrantLock reading = new ReentrantLock();
    private final AtomicReference<@Nullable InputStream> pipe;
    private final WritingEnd writingEnd;
    private volatile InputStream rest = InputStream.nullInputStream();
    private volatile boolean writersAreGone;
    private volatile boolean closed;

    /**
     * Creates one.
     *
     * @param writingEnd lets {@link #close} end a read that is under way
     */
    PipeReader(@Nullable InputStream pipe, WritingEnd writingEnd) {
        this.pipe = new AtomicReference<>(pipe);
        this.writingEnd = writingEnd;
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        reading.lock();
        try {
            int count = source().read(bytes, offset, length);
            if (count < 0) {
                release();
            } else {
                requireOpen(); // or the bytes may include the one from close()
            }
            return count;
        } finally {
            leave();
        }
    }

    @Override
    public int available() throws IOException {
        reading.lock();
        try {
            return source().available();
        } finally {
            leave();
        }
    }

    /** Never waits: a thread that is reading does it on its way out. */
    void absorb() {
        writersAreGone = true;
        if (!reading.tryLock()) {
            return;
        }
        try (InputStream last = pipe.getAndSet(null)) {
            if (last != null) {
                byte[] unread = new byte[last.available()];
                rest = new ByteArrayInputStream(unread, 0, last.readNBytes(unread, 0, unread.length));
            }
        } catch (IOException e) {
            LOG.debug("Cannot read the rest of a pipe", e);
            closed = true;
        } finally {
            reading.unlock();
        }
    }

    boolean holdsDescriptor() {
        return pipe.get() != null;
    }

    void release() {
        try {
            InputStream last = pipe.getAndSet(null);
            if (last != null) {
                last.close();
            }
        } catch (IOException e) {
            LOG.debug("Cannot close a pipe", e);
        }
    }

    @Override
    public void close() {
        closed = true;
        if (!writersAreGone && reading.isLocked()) {
            wakeReader();
        }
        release();
    }

    /**
     * Closing a descriptor does not end a read of it. A byte does. Another thread writes it, since a program can reopen
     * the pipe for reading, fill it, and so hold up that write for as long as it lives.
     */
    private void wakeReader() {
        try {
            OutputStream bell = openAndLeave();
            try {
                Threads.start(Threads.daemon("waker", () -> ring(bell)));
            } catch (SandboxException e) {
                bell.close();
                throw e;
            }
        } catch (IOException e) {
            LOG.debug("Cannot wake the reader of a pipe", e);
        }
    }

    private OutputStream openAndLeave() throws IOException {
        try (InputStream last = pipe.getAndSet(null)) {
            return last == null ? OutputStream.nullOutputStream() : writingEnd.open();
        }
    }

    private static void ring(OutputStream bell) {
        try (bell) {
            bell.write(0);
        } catch (IOException e) {
            LOG.trace("The reader of a pipe has left by itself", e);
        }
    }

    private InputStream source() throws IOException {
        InputStream source = Objects.requireNonNullElse(pipe.get(), rest);
        requireOpen();
        return source;
    }

    private void requireOpen() throws IOException {
        if (closed) {
            throw new IOException("Stream closed");
        }
    }

    private void leave() {
        reading.unlock();
        if (writersAreGone && pipe.get() != null) {
            absorb();
        }
    }
}
