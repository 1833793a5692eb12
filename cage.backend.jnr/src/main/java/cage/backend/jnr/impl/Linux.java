package cage.backend.jnr.impl;

import cage.backend.jnr.ffi.impl.LibC;
import cage.core.spi.Errno;
import cage.core.spi.SystemCallException;
import java.util.Arrays;
import java.util.function.LongSupplier;
import jnr.ffi.LibraryLoader;
import jnr.ffi.Platform;

/** The C library through JNR, and the constants that are the same on x86-64 and aarch64. */
final class Linux {
    static final int O_WRONLY = 1;
    static final int O_CREAT = 0x40;
    static final int O_NOCTTY = 0x100;
    static final int O_APPEND = 0x400;
    static final int O_NONBLOCK = 0x800;
    static final int O_CLOEXEC = 0x80000;
    static final int AF_UNIX = 1;
    static final int SOCK_STREAM = 1;
    static final int SOL_SOCKET = 1;
    static final int MSG_DONTWAIT = 0x40;
    static final int MSG_NOSIGNAL = 0x4000;
    static final int POLLIN = 1;

    static final LibC C = LibraryLoader.create(LibC.class)
            .failImmediately()
            .load(Platform.getNativePlatform().getStandardCLibraryName());

    static {
        // JNR loads classes at the first failure, which can come after a web application's loader has stopped.
        errno();
    }

    private Linux() {}

    /** Makes a call, again after each signal that the JVM handled meanwhile. Returns its result or minus errno. */
    static long attempt(LongSupplier call) {
        while (true) {
            long result = call.getAsLong();
            int errno = result < 0 ? errno() : 0;
            if (errno != Errno.EINTR) {
                return result < 0 ? -errno : result;
            }
        }
    }

    /** Like {@link #attempt}, and throws on failure. */
    static int call(String action, LongSupplier call) throws SystemCallException {
        int result = (int) attempt(call);
        if (result < 0) {
            throw new SystemCallException(action, -result);
        }
        return result;
    }

    private static int errno() {
        return jnr.ffi.Runtime.getSystemRuntime().getLastError();
    }

    static byte[] terminated(byte[] path) {
        return Arrays.copyOf(path, path.length + 1);
    }
}
