package cage.api;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The operator's {@link Ceiling} refused a launch, or cannot be read and so refuses all. Nothing has run. The message
 * names the ceiling and its line.
 */
public class CeilingException extends SandboxException {
    private static final long serialVersionUID = 1L;

    private final @Nullable String key;

    /** Creates one for a launch that asks for more than a key allows. */
    public CeilingException(String key, String message) {
        super(message);
        this.key = key;
    }

    /** Creates one for a ceiling that cannot be read. */
    public CeilingException(String message, Throwable cause) {
        super(message, cause);
        key = null;
    }

    /** Returns the one of {@link Ceiling#keys()} that stands in the way, or empty if the ceiling cannot be read. */
    public Optional<String> key() {
        return Optional.ofNullable(key);
    }
}
