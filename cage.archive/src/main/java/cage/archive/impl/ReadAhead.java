package cage.archive.impl;

import cage.archive.cache.Workers;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.jspecify.annotations.Nullable;

/** Reads a stream on a thread of its own, so that one processor decompresses while another writes files. */
final class ReadAhead extends BulkStream {
    /** One that is not full is the last. */
    private static final class Chunk {
        final byte[] data = new byte[CHUNK_BYTES];
        int length = CHUNK_BYTES;

        @Nullable
        Throwable failure;
    }

    private static final int CHUNK_BYTES = 1 << 17;
    private static final int CHUNKS = 16;

    private final InputStream in;
    private final BlockingQueue<Chunk> empty = new ArrayBlockingQueue<>(CHUNKS);
    private final BlockingQueue<Chunk> filled = new ArrayBlockingQueue<>(CHUNKS);
    private final Workers reader = new Workers("cage-decompress");
    private Chunk current = new Chunk();
    private int position = CHUNK_BYTES;

    private ReadAhead(InputStream in) {
        this.in = in;
        for (int i = 1; i < CHUNKS; i++) {
            empty.add(new Chunk());
        }
    }

    /** The thread runs until the stream ends, fails or is closed. */
    static InputStream of(InputStream in) {
        ReadAhead stream = new ReadAhead(in);
        stream.reader.newThread(stream::fill).start();
        return stream;
    }

    @Override
    int readSome(byte[] buffer, int offset, int length) throws IOException {
        if (position == CHUNK_BYTES) {
            advance();
        }
        if (current.failure instanceof IOException e) {
            throw e;
        } else if (current.failure instanceof RuntimeException e) {
            throw e;
        } else if (current.failure instanceof Error e) {
            throw e;
        }
        int read = Math.min(length, current.length - position);
        System.arraycopy(current.data, position, buffer, offset, read);
        position += read;
        return read == 0 ? -1 : read;
    }

    /** Waits for the thread, since a decompressor must not be closed under it. */
    @Override
    public void close() throws IOException {
        reader.close();
        in.close();
    }

    private void advance() throws InterruptedIOException {
        try {
            Chunk next = filled.take();
            empty.add(current);
            current = next;
            position = 0;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("interrupted");
        }
    }

    private void fill() {
        try {
            for (boolean more = true; more; ) {
                Chunk chunk = empty.take();
                try {
                    chunk.length = in.readNBytes(chunk.data, 0, CHUNK_BYTES);
                } catch (IOException | RuntimeException | Error e) {
                    chunk.length = 0;
                    chunk.failure = e;
                }
                more = chunk.length == CHUNK_BYTES;
                filled.add(chunk);
            }
        } catch (InterruptedException e) {
            // The stream was closed, so nobody waits for more.
        }
    }
}
