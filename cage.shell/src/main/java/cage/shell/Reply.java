package cage.shell;

import org.jspecify.annotations.Nullable;

/**
 * What a command gives back.
 *
 * @param status the exit status
 * @param value a DTO, a list of DTOs, or text, which {@link Views} shows; null if there is nothing to show
 */
public record Reply(int status, @Nullable Object value) {
    /** The answer is no: no sandbox has the name, or the host cannot run one. */
    public static final int NO = 1;
    /** A timeout ended the command. */
    public static final int TIMEOUT = 124;
    /** cage itself failed, or was used wrongly. */
    public static final int FAILURE = 125;
    /** The command exists and cannot be executed. */
    public static final int NOT_EXECUTABLE = 126;
    /** The command does not exist. */
    public static final int NOT_FOUND = 127;
    /** cage was interrupted before it had an outcome. */
    public static final int INTERRUPTED = 130;

    static Reply of(@Nullable Object value) {
        return new Reply(0, value);
    }
}
