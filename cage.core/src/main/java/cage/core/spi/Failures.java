package cage.core.spi;

import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Step;

/** The frames with which a driver reports, on the channel and as an init would, that it could not reach one. */
public final class Failures {
    private Failures() {}

    /** For {@link Driver#spawn}. */
    public static byte[] ofSpawn(int errno) {
        return frame(Step.SPAWN, errno);
    }

    /** For {@link Driver#enter}. */
    public static byte[] ofEnter(int errno) {
        return frame(Step.ENTER, errno);
    }

    @SuppressWarnings("EnumOrdinal") // the order is the protocol
    private static byte[] frame(Step step, int errno) {
        FrameWriter out = new FrameWriter().begin(Protocol.FRAME_FAILED);
        return out.putInt(step.ordinal())
                .putInt(errno)
                .putInt(0)
                .putText("")
                .putText("")
                .end()
                .toBytes();
    }
}
