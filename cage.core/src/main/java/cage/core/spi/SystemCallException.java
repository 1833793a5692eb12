package cage.core.spi;

import cage.api.SandboxException;

/** A system call failed. */
public final class SystemCallException extends SandboxException {
    private static final long serialVersionUID = 1L;

    private final int errno;

    /** Creates one; {@code action} says what was tried. */
    public SystemCallException(String action, int errno) {
        super(action + ": " + Errno.describe(errno));
        this.errno = errno;
    }

    /** Returns the error's number. */
    public int errno() {
        return errno;
    }
}
