package cage.archive.impl;

import java.io.IOException;
import java.io.InputStream;

/** A stream that is defined by how it fills an array. */
abstract class BulkStream extends InputStream {
    private final byte[] single = new byte[1];

    /** Reads at least one byte and returns how many, or -1 at the end. The length is not zero. */
    abstract int readSome(byte[] buffer, int offset, int length) throws IOException;

    @Override
    public final int read() throws IOException {
        return readSome(single, 0, 1) < 0 ? -1 : single[0] & 0xff;
    }

    @Override
    public final int read(byte[] buffer, int offset, int length) throws IOException {
        return length == 0 ? 0 : readSome(buffer, offset, length);
    }
}
