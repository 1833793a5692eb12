package cage.api;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A sandbox could not be started, found or controlled. The message names the step, its subject and the cause. */
public class SandboxException extends IOException {
    private static final long serialVersionUID = 1L;

    /** Creates one with a message. */
    public SandboxException(String message) {
        super(message);
    }

    /** Creates one with a message and a cause. */
    public SandboxException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
