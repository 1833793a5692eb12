package cage.image.registry.impl;

import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A failure that another attempt may get past. */
final class TransientFailure extends IOException {
    private final Duration pause;

    TransientFailure(String message, @Nullable Throwable cause) {
        super(message, cause);
        pause = Duration.ZERO;
    }

    TransientFailure(Duration pause, String message) {
        super(message);
        this.pause = pause;
    }

    /** Returns how long the server wants to be left alone. */
    Duration pause() {
        return pause;
    }
}
