package cage.backend.jnr.impl;

import cage.core.spi.Errno;
import cage.core.spi.ProcessId;
import cage.core.spi.SystemCallException;
import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A process that stays the same one whatever becomes of its pid. */
final class Pidfd implements Closeable {
    private static final int SYS_PIDFD_SEND_SIGNAL = 424;
    private static final int SYS_PIDFD_OPEN = 434;
    private static final int SYS_PIDFD_GETFD = 438;
    private static final int P_PID = 1;
    private static final int P_PIDFD = 3;
    private static final int WEXITED_WALL = 0x40000004;
    private static final int WNOHANG_WNOWAIT = 0x1000001;
    private static final int SIGINFO_SIZE = 128;

    private final Descriptor descriptor;

    Pidfd(int number) {
        descriptor = new Descriptor(number);
    }

    static Pidfd ofThisJvm() throws IOException {
        return new Pidfd(Linux.call(
                "open a pidfd",
                () -> Linux.C.syscall(SYS_PIDFD_OPEN, ProcessHandle.current().pid(), 0, 0, 0)));
    }

    /** Returns null if that process is gone. */
    static @Nullable Pidfd open(ProcessId process) throws IOException {
        int result = (int) Linux.attempt(() -> Linux.C.syscall(SYS_PIDFD_OPEN, process.pid(), 0, 0, 0));
        // With the latter two, the pid is now a thread's or is being released.
        if (result == -Errno.ESRCH || result == -Errno.EINVAL || result == -Errno.ENOENT) {
            return null;
        }
        if (result < 0) {
            throw new SystemCallException("open a pidfd of process " + process.pid(), -result);
        }
        Pidfd pidfd = new Pidfd(result);
        boolean proven = false;
        try {
            proven = process.isCurrent();
        } finally {
            if (!proven) {
                pidfd.close();
            }
        }
        return proven ? pidfd : null;
    }

    /** Returns whether a child of this JVM has this pid and has not exited. It takes no descriptor. */
    static boolean isRunningChild(int pid) {
        byte[] info = new byte[SIGINFO_SIZE];
        return Linux.attempt(() -> Linux.C.waitid(P_PID, pid, info, WEXITED_WALL | WNOHANG_WNOWAIT)) == 0
                && info[0] == 0;
    }

    Descriptor descriptor() {
        return descriptor;
    }

    /** Returns 0 or minus errno. */
    long signal(int number) {
        return descriptor.attempt(fd -> Linux.C.syscall(SYS_PIDFD_SEND_SIGNAL, fd, number, 0, 0));
    }

    /** Returns a copy of one of the process's descriptors, or minus errno. */
    int copyDescriptor(int number) {
        return (int) descriptor.attempt(fd -> Linux.C.syscall(SYS_PIDFD_GETFD, fd, number, 0, 0));
    }

    /** Returns whether the process is this JVM's child. */
    boolean isChild() {
        int options = WEXITED_WALL | WNOHANG_WNOWAIT;
        return descriptor.attempt(fd -> Linux.C.waitid(P_PIDFD, fd, new byte[SIGINFO_SIZE], options)) == 0;
    }

    /**
     * Collects a process that has exited, if it is this JVM's child. For any other, the kernel refuses. This waits only
     * under a tracer such as strace, which gets to see the exit first.
     */
    void collect() {
        descriptor.attempt(fd -> Linux.C.waitid(P_PIDFD, fd, new byte[SIGINFO_SIZE], WEXITED_WALL));
    }

    @Override
    public void close() {
        descriptor.close();
    }
}
