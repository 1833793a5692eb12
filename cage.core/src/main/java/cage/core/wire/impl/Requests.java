package cage.core.wire.impl;

import cage.api.Terminal;
import cage.core.spi.FrameWriter;
import cage.core.spi.ProcessId;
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

    /** For a stage, in place of a plan: it is to pass its descriptors to this init. */
    public static ByteBuffer enter(ProcessId init, boolean hasWarden) {
        return new FrameWriter()
                .begin(Protocol.FRAME_ENTER)
                .putInt(init.pid())
                .putLong(init.startTime())
                .putInt(hasWarden ? 1 : 0)
                .end()
                .toBuffer();
    }

    public static ByteBuffer proceed() {
        return new FrameWriter().begin(Protocol.FRAME_PROCEED).end().toBuffer();
    }

    public static ByteBuffer untie() {
        return new FrameWriter().begin(Protocol.FRAME_UNTIE).end().toBuffer();
    }

    public static ByteBuffer record() {
        return new FrameWriter().begin(Protocol.FRAME_RECORD).end().toBuffer();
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
