package cage.api;

/**
 * A launch is within the ceiling, but got no turn: the queue was full, or the wait reached its deadline. Nothing has run,
 * and the same launch can succeed later. The key is {@code queue-size} or {@code queue-timeout}.
 */
public final class NoCapacityException extends CeilingException {
    private static final long serialVersionUID = 1L;

    /** Creates one. */
    public NoCapacityException(String key, String message) {
        super(key, message);
    }
}
