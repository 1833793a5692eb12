package cage.gateway.inspect.impl;

import io.netty.buffer.ByteBuf;

/** Follows the TLS records of one direction, and keeps none of their bytes. */
final class RecordScanner {
    private static final int HEADER = 5;

    private int headerRead;
    private int type;
    private int length;
    private int left;

    /** Reads one byte of a header, or as much of a record's content as there is. Returns the content, if any. */
    ByteBuf step(ByteBuf bytes) {
        int count = 0;
        if (headerRead < HEADER) {
            int b = bytes.readUnsignedByte();
            type = headerRead == 0 ? b : type;
            length = (length << 8 | b) & 0xffff;
            left = length;
            headerRead++;
        } else {
            count = Math.min(left, bytes.readableBytes());
            left -= count;
        }
        if (headerRead == HEADER && left == 0) {
            headerRead = 0;
        }
        return bytes.readSlice(count);
    }

    boolean betweenRecords() {
        return headerRead == 0;
    }

    /** The type of the record that the last step was in. */
    int type() {
        return type;
    }

    /** Whether the last step ended a record with no content. */
    boolean endedEmpty() {
        return betweenRecords() && length == 0;
    }
}
