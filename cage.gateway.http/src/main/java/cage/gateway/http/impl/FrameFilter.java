package cage.gateway.http.impl;

import cage.gateway.spi.DeniedException;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Masks the values in the WebSocket messages of a server (RFC 6455). A message of one frame stays one frame. One in
 * fragments is cut anew, since a fragment's last bytes may have to wait for the next.
 */
final class FrameFilter {
    private static final int FINAL = 0x80;
    private static final int RESERVED = 0x70;
    private static final int OPCODE = 0x0f;
    private static final int CONTINUATION = 0;
    private static final int BINARY = 2;
    private static final int CLOSE = 8;
    private static final int PONG = 10;
    private static final int LONGEST_SHORT = 125;
    private static final int LENGTH_IN_2_BYTES = 126;
    private static final int LENGTH_IN_8_BYTES = 127;

    private final Sink sandbox;
    private final Scrubber message;
    private final Scrubber control;
    private final ByteBuffer header = ByteBuffer.allocate(10);
    private int first;
    private long left;
    private boolean inMessage;

    /** That of the next frame of data that goes out. */
    private int opcode;

    FrameFilter(Needles needles, Sink sandbox) {
        this.sandbox = sandbox;
        message = new Scrubber(needles);
        control = new Scrubber(needles);
    }

    void read(ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            if (left > 0) {
                readPayload(bytes);
            } else if (header.put(bytes.get()).position() == headerSize()) {
                startFrame();
            } else {
                continue;
            }
            if (left == 0 && isFinal()) {
                sandbox.write(scrubber().finish());
            }
        }
    }

    private int headerSize() {
        int length = header.position() < 2 ? 0 : header.get(1);
        return length == LENGTH_IN_8_BYTES ? 10 : length == LENGTH_IN_2_BYTES ? 4 : 2;
    }

    private void startFrame() throws IOException {
        first = header.get(0) & 0xff;
        // With the bit of a mask it is negative.
        left = switch (header.position()) {
            case 10 -> header.getLong(2);
            case 4 -> header.getChar(2);
            default -> header.get(1);
        };
        header.clear();
        int code = first & OPCODE;
        boolean fits = isControl()
                ? code <= PONG && isFinal() && left <= LONGEST_SHORT
                : code <= BINARY && (code == CONTINUATION) == inMessage;
        if (!fits || (first & RESERVED) != 0 || left < 0 || left > Long.MAX_VALUE / 2) {
            throw new DeniedException("the server sent a WebSocket frame that is compressed, masked or malformed");
        }
        if (isControl()) {
            writeHeader(first, left);
            return;
        }
        opcode = inMessage ? opcode : code;
        inMessage = !isFinal();
        if (isFinal()) {
            writeHeader(FINAL | opcode, message.held() + left);
        }
    }

    private void readPayload(ByteBuffer bytes) throws IOException {
        int count = (int) Math.min(left, bytes.remaining());
        ByteBuffer clean = scrubber().next(bytes.slice(bytes.position(), count));
        bytes.position(bytes.position() + count);
        left -= count;
        if (!isFinal() && clean.hasRemaining()) {
            writeHeader(opcode, clean.remaining());
            opcode = CONTINUATION;
        }
        sandbox.write(clean);
    }

    private void writeHeader(int flags, long length) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(10).put((byte) flags);
        if (length <= LONGEST_SHORT) {
            bytes.put((byte) length);
        } else if (length <= Character.MAX_VALUE) {
            bytes.put((byte) LENGTH_IN_2_BYTES).putChar((char) length);
        } else {
            bytes.put((byte) LENGTH_IN_8_BYTES).putLong(length);
        }
        sandbox.write(bytes.flip());
    }

    private boolean isFinal() {
        return (first & FINAL) != 0;
    }

    private boolean isControl() {
        return (first & OPCODE) >= CLOSE;
    }

    private Scrubber scrubber() {
        return isControl() ? control : message;
    }
}
