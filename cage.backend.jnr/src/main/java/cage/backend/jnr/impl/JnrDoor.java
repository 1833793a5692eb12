package cage.backend.jnr.impl;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import jnr.ffi.Pointer;

/** Sends descriptors to a running init, as {@code door.h} describes. */
final class JnrDoor {
    private static final int DOOR_FD = 5;
    private static final int SCM_RIGHTS = 1;

    // Where the parts of a struct knock lie.
    private static final int PART = 56;
    private static final int HEADER = 72;
    private static final int FDS = 88;
    private static final int STREAMS = 112;

    private JnrDoor() {}

    /** Returns 0 or minus errno. */
    static int knock(Pidfd init, Ends ends, int caller) {
        // JNR's own allocator would start a thread that outlives the bundle.
        ByteBuffer knock = ByteBuffer.allocateDirect(STREAMS + 1).order(ByteOrder.nativeOrder());
        long address = Pointer.wrap(jnr.ffi.Runtime.getRuntime(Linux.C), knock).address();
        knock.putInt(FDS, ends.far(Ends.CHANNEL));
        knock.putInt(FDS + Integer.BYTES, caller);
        int end = FDS + 2 * Integer.BYTES;
        for (int i = 0; i < Ends.CHANNEL; i++) {
            if (ends.far(i) >= 0) {
                knock.put(STREAMS, (byte) (knock.get(STREAMS) | 1 << i));
                knock.putInt(end, ends.far(i));
                end += Integer.BYTES;
            }
        }
        LongBuffer words = knock.asLongBuffer();
        words.put(0, new long[] {0, 0, address + PART, 1, address + HEADER, end - HEADER});
        words.put(PART / Long.BYTES, new long[] {address + STREAMS, 1, end - HEADER});
        knock.putInt(HEADER + Long.BYTES, Linux.SOL_SOCKET).putInt(HEADER + Long.BYTES + Integer.BYTES, SCM_RIGHTS);

        int copy = init.copyDescriptor(DOOR_FD);
        if (copy < 0) {
            return copy;
        }
        try (Descriptor door = new Descriptor(copy)) {
            return (int) Math.min(
                    0, door.attempt(fd -> Linux.C.sendmsg(fd, knock, Linux.MSG_DONTWAIT | Linux.MSG_NOSIGNAL)));
        } finally {
            Reference.reachabilityFence(knock);
        }
    }
}
