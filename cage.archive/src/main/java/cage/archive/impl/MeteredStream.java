package cage.archive.impl;

import java.io.IOException;
import java.io.InputStream;

/** Counts what is read and stops at an allowance. Reads are never short, which Commons Compress needs for sparse files. */
final class MeteredStream extends InputStream {
    private final InputStream in;
    private final byte[] single = new byte[1];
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
        end = count + bytes;
        excess = message;
    }

    @Override
    public int read() throws IOException {
        return read(single, 0, 1) < 0 ? -1 : single[0] & 0xff;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
        int read = in.readNBytes(buffer, offset, length);
        count += read;
        if (count > end) {
            throw new Refusal(excess);
        }
        if (Thread.currentThread().isInterrupted()) {
            throw new Refusal("interrupted");
        }
        return read == 0 && length > 0 ? -1 : read;
    }

    /** {@code GZIPInputStream} asks this to learn whether another member follows. */
    @Override
    public int available() throws IOException {
        return in.available();
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
