package cage.archive.impl;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A failure whose message is complete, as opposed to a library's complaint about damaged data. */
final class Refusal extends IOException {
    private static final long serialVersionUID = 1L;

    Refusal(String message) {
        super(message);
    }

    Refusal(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
