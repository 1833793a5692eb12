package cage.gateway.inspect.impl;

import cage.gateway.spi.DeniedException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Arrays;

/** Bytes that wait for a verdict, up to a limit. It takes memory only while there are some. */
final class HeldBytes {
    private static final byte[] NONE = {};

    private final int limit;
    private final String tooMuch;
    private byte[] bytes = NONE;
    private int size;

    HeldBytes(int limit, String tooMuch) {
        this.limit = limit;
        this.tooMuch = tooMuch;
    }

    /** Takes all the readable bytes. */
    void add(ByteBuf more) throws DeniedException {
        int count = more.readableBytes();
        if (count > limit - size) {
            throw new DeniedException(tooMuch);
        }
        if (size + count > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.min(limit, Math.max(size + count, 2 * size)));
        }
        more.readBytes(bytes, size, count);
        size += count;
    }

    boolean isEmpty() {
        return size == 0;
    }

    /** Returns them all, and holds none. */
    ByteBuf remove() {
        ByteBuf all = Unpooled.wrappedBuffer(bytes, 0, size);
        bytes = NONE;
        size = 0;
        return all;
    }
}
