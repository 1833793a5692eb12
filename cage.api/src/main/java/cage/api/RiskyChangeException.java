package cage.api;

/**
 * {@link Changes#apply()} met a change that has a {@link Change#risk()} and is not trusted. That call has applied
 * nothing, and the changes are kept.
 */
public final class RiskyChangeException extends SandboxException {
    private static final long serialVersionUID = 1L;

    /** Creates one with a message that names the paths. */
    public RiskyChangeException(String message) {
        super(message);
    }
}
