package cage.core.wire.impl;

import cage.api.Terminal;
import cage.core.spi.FrameWriter;
import java.nio.ByteBuffer;

/** What a caller can ask of the init once its command has been sent. {@code obey} in {@code job.c} reads these. */
public final class Requests {
    private Requests() {}

    public static ByteBuffer signal(int number) {
        return new FrameWriter()
                .begin(Protocol.FRAME_SIGNAL)
                .putInt(number)
                .end()
                .toBuffer();
    }

    public static ByteBuffer proceed() {
        return new FrameWriter().begin(Protocol.FRAME_PROCEED).end().toBuffer();
    }

    public static ByteBuffer untie() {
        return new FrameWriter().begin(Protocol.FRAME_UNTIE).end().toBuffer();
    }

    public static ByteBuffer resize(Terminal size) {
        return new FrameWriter()
                .begin(Protocol.FRAME_RESIZE)
                .putInt(size.columns().orElse(0))
                .putInt(size.rows().orElse(0))
                .end()
                .toBuffer();
    }
}
