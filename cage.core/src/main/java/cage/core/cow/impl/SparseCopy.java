package cage.core.cow.impl;

import cage.core.cow.store.impl.Failures;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;

/** Copies a file's content, and leaves a hole for each block of zeros. */
final class SparseCopy {
    private static final int BLOCK = 4096;
    private static final byte[] ZEROS = new byte[BLOCK];

    private final byte[] buffer = new byte[32 * BLOCK];

    void copy(InputStream in, FileChannel out, long size) throws IOException {
        long offset = 0;
        for (int length; (length = in.readNBytes(buffer, 0, buffer.length)) > 0; offset += length) {
            Failures.checkInterrupt();
            int unwritten = 0;
            // The last block of the file is always written, which sets the size.
            for (int at = 0; at + BLOCK <= length && offset + at + BLOCK < size; at += BLOCK) {
                if (Arrays.equals(buffer, at, at + BLOCK, ZEROS, 0, BLOCK)) {
                    write(out, offset, unwritten, at);
                    unwritten = at + BLOCK;
                }
            }
            write(out, offset, unwritten, length);
        }
    }

    private void write(FileChannel out, long offset, int from, int to) throws IOException {
        for (int at = from; at < to; ) {
            at += out.write(ByteBuffer.wrap(buffer, at, to - at), offset + at);
        }
    }
}
