package cage.archive.impl;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;

/**
 * Decompresses parts that follow each other, as parallel compressors write them. Anything else after a part is the end:
 * bsdtar pads what it writes to a pipe with zeros. If that was too early, the tar file inside shows it.
 */
final class Concatenation extends BulkStream {
    /** Opens one part, and reads no byte past its end. */
    interface Decoder {
        InputStream open(InputStream in) throws IOException;
    }

    private final BufferedInputStream in;
    private final Compression compression;
    private final Decoder decoder;
    private InputStream part = InputStream.nullInputStream();

    Concatenation(BufferedInputStream in, Compression compression, Decoder decoder) {
        this.in = in;
        this.compression = compression;
        this.decoder = decoder;
    }

    @Override
    int readSome(byte[] buffer, int offset, int length) throws IOException {
        int read = part.read(buffer, offset, length);
        while (read < 0 && compression.starts(in)) {
            part = decoder.open(in);
            read = part.read(buffer, offset, length);
        }
        return read;
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
