package cage.api;

/**
 * A handle no longer follows its sandbox, because it was detached or its backend has stopped. The sandbox may still
 * run: find it by name. This is unchecked because {@link Process#waitFor()} must be able to throw it.
 */
public final class SandboxDetachedException extends IllegalStateException {
    private static final long serialVersionUID = 1L;

    /** Creates one with a message. */
    public SandboxDetachedException(String message) {
        super(message);
    }
}
