package cage.archive.impl;

import java.io.IOException;
import java.io.InputStream;

/** Counts what is read and stops at an allowance. */
final class MeteredStream extends BulkStream {
    private final InputStream in;
    private long count;
    private long end = Long.MAX_VALUE;
    private String excess = "";

    MeteredStream(InputStream in) {
        this.in = in;
    }

    long count() {
        return count;
    }

    /** Fails with the message once more than this many further bytes are read. */
    void allow(long bytes, String message) {
        end = count + Math.min(bytes, Long.MAX_VALUE - count);
        excess = message;
    }

    @Override
    int readSome(byte[] buffer, int offset, int length) throws IOException {
        int read = in.readNBytes(buffer, offset, length);
        count += read;
        if (count > end) {
            throw new Refusal(excess);
        }
        if (Thread.currentThread().isInterrupted()) {
            throw new Refusal("interrupted");
        }
        return read == 0 ? -1 : read;
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
