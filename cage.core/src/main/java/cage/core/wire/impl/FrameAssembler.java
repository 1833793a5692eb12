package cage.core.wire.impl;

import cage.core.spi.FrameWriter;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Cuts a stream of bytes into frames. */
public final class FrameAssembler {
    /** Takes whole frames. */
    public interface Handler {
        /** The fields are valid only during the call. */
        void frame(int type, Fields fields);
    }

    private static final int LARGEST_REPORT = 1 << 20;

    private final Handler handler;
    private ByteBuffer partial = ByteBuffer.allocate(0);

    /** Creates one. */
    public FrameAssembler(Handler handler) {
        this.handler = handler;
    }

    /**
     * Takes the buffer's remaining bytes.
     *
     * @throws IllegalArgumentException if they are not frames
     */
    public void add(ByteBuffer bytes) {
        ByteBuffer all = partial.hasRemaining()
                ? ByteBuffer.allocate(partial.remaining() + bytes.remaining())
                        .put(partial)
                        .put(bytes)
                        .flip()
                : bytes.slice();
        all.order(ByteOrder.LITTLE_ENDIAN);
        while (all.remaining() >= FrameWriter.HEADER) {
            int start = all.position();
            int length = all.getInt(start + Integer.BYTES);
            if (length < 0 || length > LARGEST_REPORT) {
                throw new IllegalArgumentException("a frame claims " + length + " bytes");
            }
            if (all.remaining() < FrameWriter.HEADER + length) {
                break;
            }
            all.position(start + FrameWriter.HEADER + length);
            handler.frame(all.getInt(start), new Fields(all.slice(start + FrameWriter.HEADER, length)));
        }
        partial = ByteBuffer.allocate(all.remaining()).put(all).flip();
    }
}
