package cage.core.spi;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collection;

/** Writes frames as {@code protocol.h} describes them. */
public final class FrameWriter {
    /** A frame's type and length. */
    public static final int HEADER = 2 * Integer.BYTES;

    private ByteBuffer buffer = ByteBuffer.allocate(1024).order(ByteOrder.LITTLE_ENDIAN);
    private int frameStart;

    /** Creates one that holds nothing. */
    public FrameWriter() {}

    /** Starts a frame. */
    public FrameWriter begin(int type) {
        frameStart = buffer.position();
        return putInt(type).putInt(0);
    }

    /** Ends the frame. */
    public FrameWriter end() {
        buffer.putInt(frameStart + Integer.BYTES, buffer.position() - frameStart - HEADER);
        return this;
    }

    /** Adds a 32-bit number. */
    public FrameWriter putInt(int number) {
        room(Integer.BYTES).putInt(number);
        return this;
    }

    /** Adds a 64-bit number. */
    public FrameWriter putLong(long number) {
        room(Long.BYTES).putLong(number);
        return this;
    }

    /** Adds a string of bytes. */
    public FrameWriter putBytes(byte[] bytes) {
        room(Integer.BYTES + bytes.length + 1).putInt(bytes.length).put(bytes).put((byte) 0);
        return this;
    }

    /** Adds text, as UTF-8. */
    public FrameWriter putText(String text) {
        return putBytes(text.getBytes(StandardCharsets.UTF_8));
    }

    /** Adds a list of texts. */
    public FrameWriter putTexts(Collection<String> texts) {
        putInt(texts.size());
        for (String text : texts) {
            putText(text);
        }
        return this;
    }

    /** Returns how many bytes have been written. */
    public int size() {
        return buffer.position();
    }

    /** Returns a view of what has been written. */
    public ByteBuffer toBuffer() {
        return ByteBuffer.wrap(buffer.array(), 0, size());
    }

    /** Returns a copy of what has been written. */
    public byte[] toBytes() {
        return Arrays.copyOf(buffer.array(), size());
    }

    private ByteBuffer room(int bytes) {
        if (buffer.remaining() < bytes) {
            buffer = ByteBuffer.allocate(Math.max(2 * buffer.capacity(), size() + bytes))
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .put(buffer.flip());
        }
        return buffer;
    }
}
