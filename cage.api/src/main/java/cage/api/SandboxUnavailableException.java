package cage.api;

import org.jspecify.annotations.Nullable;

/** No sandbox can run here with this isolation: the host forbids it, is not Linux, or the backend has stopped. */
public final class SandboxUnavailableException extends SandboxException {
    private static final long serialVersionUID = 1L;

    /** Creates one with a message that gives the cause and the remedy. */
    public SandboxUnavailableException(String message) {
        super(message);
    }

    /** Creates one with a message and a cause. */
    public SandboxUnavailableException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
