package cage.backend.jnr.impl;

import cage.core.spi.Carriers;
import cage.core.spi.Errno;
import cage.core.spi.SystemCallException;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.function.IntToLongFunction;

/** A file descriptor whose number is not given back, and so cannot be reused, while a thread is in a call on it. */
final class Descriptor implements Closeable {

    private final int number;
    private int users;
    private boolean closed;

    Descriptor(int number) {
        this.number = number;
    }

    /** Returns the number, for an owner that is not closing it meanwhile. */
    int number() {
        return number;
    }

    /** Makes a call on it. Returns the result or minus errno. */
    long attempt(IntToLongFunction call) {
        if (!acquire()) {
            return -Errno.EBADF;
        }
        try {
            return Linux.attempt(() -> call.applyAsLong(number));
        } finally {
            release();
        }
    }

    /** Like {@link #attempt}, and throws on failure. */
    int call(String action, IntToLongFunction call) throws IOException {
        int result = (int) attempt(call);
        if (result < 0) {
            throw result == -Errno.EBADF ? new IOException("Stream closed") : new SystemCallException(action, -result);
        }
        return result;
    }

    /** Waits until it can be read, and returns whether it can. */
    boolean awaitReadable(Duration timeout) throws IOException {
        long deadline = System.nanoTime() + timeout.toNanos();
        IntToLongFunction poll = fd -> {
            long millis = Math.max(0, (deadline - System.nanoTime() + 999_999) / 1_000_000);
            return Linux.C.poll(new int[] {fd, Linux.POLLIN}, 1, (int) millis);
        };
        return Carriers.spare(() -> call("poll", poll)) > 0;
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            closeIfUnused();
        }
    }

    private synchronized boolean acquire() {
        users += closed ? 0 : 1;
        return !closed;
    }

    private synchronized void release() {
        users--;
        closeIfUnused();
    }

    private void closeIfUnused() {
        if (closed && users == 0) {
            Linux.C.close(number); // Linux releases the descriptor whatever this returns
        }
    }
}
