package cage.archive.impl;

import java.io.InterruptedIOException;

/** Ends work on files, which mostly takes no notice of an interrupt. The thread stays interrupted. */
final class Interrupts {
    private Interrupts() {}

    static void check() throws InterruptedIOException {
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("interrupted");
        }
    }
}
