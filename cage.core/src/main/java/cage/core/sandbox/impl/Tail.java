package cage.core.sandbox.impl;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** The last bytes of a stream, up to a limit. Its memory grows with what it holds. */
final class Tail {
    private final int limit;
    private byte[] ring = {};
    private long total;

    Tail(int limit) {
        this.limit = limit;
    }

    void add(ByteBuffer bytes) {
        long end = total + bytes.remaining();
        if (ring.length < Math.min(end, limit)) {
            ring = Arrays.copyOf(ring, (int) Math.min(Math.max(end, 2L * ring.length), limit));
        }
        while (bytes.hasRemaining() && limit > 0) {
            int at = (int) (total % limit);
            int count = Math.min(bytes.remaining(), limit - at);
            bytes.get(ring, at, count);
            total += count;
        }
        total = end;
    }

    /** Returns how many bytes came before those that it holds. */
    long dropped() {
        return Math.max(0, total - limit);
    }

    byte[] toBytes() {
        if (dropped() == 0 || limit == 0) {
            return Arrays.copyOf(ring, (int) Math.min(total, limit));
        }
        int oldest = (int) (total % limit);
        return ByteBuffer.allocate(limit)
                .put(ring, oldest, limit - oldest)
                .put(ring, 0, oldest)
                .array();
    }
}
