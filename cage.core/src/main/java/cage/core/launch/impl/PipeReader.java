package cage.core.launch.impl;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads a pipe, and gives up its descriptor as soon as all that it will ever hold has been read or absorbed. */
final class PipeReader extends InputStream {
    private static final Logger LOG = LoggerFactory.getLogger(PipeReader.class);

    private final ReentrantLock reading = new ReentrantLock();
    private final AtomicReference<@Nullable InputStream> pipe;
    private volatile InputStream rest = InputStream.nullInputStream();
    private volatile boolean writersAreGone;
    private volatile boolean closed;

    PipeReader(@Nullable InputStream pipe) {
        this.pipe = new AtomicReference<>(pipe);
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
        release();
    }

    private InputStream source() throws IOException {
        if (closed) {
            throw new IOException("Stream closed");
        }
        return Objects.requireNonNullElse(pipe.get(), rest);
    }

    private void leave() {
        reading.unlock();
        if (writersAreGone && pipe.get() != null) {
            absorb();
        }
    }
}
