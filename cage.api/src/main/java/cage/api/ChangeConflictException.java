package cage.api;

/**
 * {@link Changes#apply()} found a path that was also changed from elsewhere. The changes are kept. That call has applied
 * nothing, unless the host changed the path while files were being put in place. {@link Changes#conflicts()} has
 * all of the paths.
 */
public final class ChangeConflictException extends SandboxException {
    private static final long serialVersionUID = 1L;

    /** Creates one with a message that names the paths. */
    public ChangeConflictException(String message) {
        super(message);
    }
}
