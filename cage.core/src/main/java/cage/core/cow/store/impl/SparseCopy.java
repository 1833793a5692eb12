package cage.core.cow.store.impl;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;

/** Copies a file's content, and leaves a hole for each block of zeros. */
public final class SparseCopy {
    private static final int BLOCK = 4096;
    private static final byte[] ZEROS = new byte[BLOCK];

    private final byte[] buffer = new byte[32 * BLOCK];

    /** Writes at the end of a file, and returns how much there was. */
    public long append(InputStream in, FileChannel out) throws IOException {
        long start = out.size();
        long offset = start;
        for (int length; (length = in.readNBytes(buffer, 0, buffer.length)) > 0; offset += length) {
            Failures.checkInterrupt();
            int unwritten = 0;
            for (int at = 0; at + BLOCK <= length; at += BLOCK) {
                if (Arrays.equals(buffer, at, at + BLOCK, ZEROS, 0, BLOCK)) {
                    write(out, offset, unwritten, at);
                    unwritten = at + BLOCK;
                }
            }
            write(out, offset, unwritten, length);
        }
        // Only a write sets the size.
        if (out.size() < offset) {
            out.write(ByteBuffer.allocate(1), offset - 1);
        }
        return offset - start;
    }

    private void write(FileChannel out, long offset, int from, int to) throws IOException {
        for (int at = from; at < to; ) {
            at += out.write(ByteBuffer.wrap(buffer, at, to - at), offset + at);
        }
    }
}
