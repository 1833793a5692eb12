package cage.archive.impl;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.CRC32;
import org.tukaani.xz.LZMAInputStream;

/** One member of an lzip file, for which the libraries have no reader: LZMA data between a header and a checksum. */
final class LzipMember extends BulkStream {
    private static final int MAGIC_AND_VERSION = 5;
    private static final int MAX_WINDOW_BITS = 27;

    /** The format fixes lc = 3, lp = 0 and pb = 2. */
    private static final byte LZMA_PROPERTIES = 0x5d;

    private final DataInputStream in;
    private final InputStream data;
    private final CRC32 checksum = new CRC32();
    private long size;
    private boolean ended;

    LzipMember(InputStream file) throws IOException {
        in = new DataInputStream(file);
        in.skipNBytes(MAGIC_AND_VERSION);
        // The upper bits only take a little off the window, and one that is too large does no harm.
        int windowBits = in.readUnsignedByte() & 0x1f;
        if (windowBits > MAX_WINDOW_BITS) {
            throw Compression.windowTooLarge(null);
        }
        data = new LZMAInputStream(in, -1, LZMA_PROPERTIES, 1 << windowBits);
    }

    @Override
    int readSome(byte[] buffer, int offset, int length) throws IOException {
        int read = data.read(buffer, offset, length);
        if (read >= 0) {
            checksum.update(buffer, offset, read);
            size += read;
        } else if (!ended) {
            ended = true;
            checkTrailer();
        }
        return read;
    }

    private void checkTrailer() throws IOException {
        if (Integer.reverseBytes(in.readInt()) != (int) checksum.getValue()
                || Long.reverseBytes(in.readLong()) != size) {
            throw new IOException("the checksum is wrong");
        }
        in.skipNBytes(Long.BYTES); // the length of the member, for readers that start at the end
    }
}
