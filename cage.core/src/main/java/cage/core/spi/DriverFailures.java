package cage.core.spi;

/** The frames with which a driver reports, on the channel and as an init would, that it could not reach one. */
public final class DriverFailures {
    // From protocol.h.
    private static final int FRAME_FAILED = 10;
    private static final int STEP_SPAWN = 1;
    private static final int STEP_ENTER = 2;

    private DriverFailures() {}

    /** For {@link Driver#spawn}. */
    public static byte[] ofSpawn(int errno) {
        return frame(STEP_SPAWN, errno);
    }

    /** For {@link Driver#enter}. */
    public static byte[] ofEnter(int errno) {
        return frame(STEP_ENTER, errno);
    }

    private static byte[] frame(int step, int errno) {
        FrameWriter out = new FrameWriter().begin(FRAME_FAILED);
        return out.putInt(step)
                .putInt(errno)
                .putInt(0)
                .putText("")
                .putText("")
                .end()
                .toBytes();
    }
}
