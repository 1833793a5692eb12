package cage.core.cow.store.impl;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.util.Arrays;

/** Reads a part of a file, which may be cut short but cannot grow. Closing it closes the channel. */
public final class Slice extends InputStream {
    private final SeekableByteChannel channel;
    private long left;

    private Slice(SeekableByteChannel channel, long length) {
        this.channel = channel;
        left = length;
    }

    /** Takes the channel over. It fails for a FIFO, which would otherwise pass for an empty file. */
    public static InputStream of(SeekableByteChannel channel, long offset, long length) throws IOException {
        try {
            return new Slice(channel.position(offset), Math.min(length, channel.size() - offset));
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    public static InputStream of(SeekableByteChannel channel) throws IOException {
        return of(channel, 0, Long.MAX_VALUE);
    }

    /** Whether two streams have the same bytes. */
    public static boolean match(InputStream one, InputStream other) throws IOException {
        while (true) {
            Failures.checkInterrupt();
            byte[] part = one.readNBytes(1 << 16);
            if (!Arrays.equals(part, other.readNBytes(1 << 16))) {
                return false;
            }
            if (part.length == 0) {
                return true;
            }
        }
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] bytes, int offset, int length) throws IOException {
        if (length == 0 || left <= 0) {
            return length == 0 ? 0 : -1;
        }
        int count = channel.read(ByteBuffer.wrap(bytes, offset, (int) Math.min(length, left)));
        left -= Math.max(count, 0);
        return count;
    }

    @Override
    public int available() {
        return (int) Math.min(Math.max(left, 0), Integer.MAX_VALUE);
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
