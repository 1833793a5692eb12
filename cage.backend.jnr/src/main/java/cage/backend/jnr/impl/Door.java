package cage.backend.jnr.impl;

import jnr.ffi.Memory;
import jnr.ffi.Pointer;

/** Sends descriptors to a running init, as {@code door.h} describes. */
final class Door {
    private static final int DOOR_FD = 5;
    private static final int SCM_RIGHTS = 1;

    // Where the parts of a struct knock lie.
    private static final int PART = 56;
    private static final int HEADER = 72;
    private static final int FDS = 88;
    private static final int STREAMS = 112;

    private Door() {}

    /** Returns 0 or minus errno. */
    static int knock(Pidfd init, Ends ends, int caller) {
        Pointer knock = Memory.allocateDirect(jnr.ffi.Runtime.getRuntime(Linux.C), STREAMS + 1, true);
        knock.putInt(FDS, ends.far(Ends.CHANNEL));
        knock.putInt(FDS + Integer.BYTES, caller);
        long end = FDS + 2 * Integer.BYTES;
        for (int i = 0; i < Ends.CHANNEL; i++) {
            if (ends.far(i) >= 0) {
                knock.putByte(STREAMS, (byte) (knock.getByte(STREAMS) | 1 << i));
                knock.putInt(end, ends.far(i));
                end += Integer.BYTES;
            }
        }
        knock.put(0, new long[] {0, 0, knock.address() + PART, 1, knock.address() + HEADER, end - HEADER}, 0, 6);
        knock.put(PART, new long[] {knock.address() + STREAMS, 1, end - HEADER}, 0, 3);
        knock.put(HEADER + Long.BYTES, new int[] {Linux.SOL_SOCKET, SCM_RIGHTS}, 0, 2);

        int copy = init.copyDescriptor(DOOR_FD);
        if (copy < 0) {
            return copy;
        }
        try (Descriptor door = new Descriptor(copy)) {
            return (int) Math.min(
                    0, door.attempt(fd -> Linux.C.sendmsg(fd, knock, Linux.MSG_DONTWAIT | Linux.MSG_NOSIGNAL)));
        } finally {
            java.lang.ref.Reference.reachabilityFence(knock);
        }
    }
}
