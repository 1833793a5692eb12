package cage.shell;

import cage.shell.view.Views;
import java.io.PrintStream;
import org.jspecify.annotations.Nullable;

/**
 * What a command gives back.
 *
 * @param status the exit status
 * @param value a DTO, a list of DTOs, or text; null if there is nothing to show
 */
public record VerbReply(int status, @Nullable Object value) {
    /** The answer is no: no sandbox has the name, or the host cannot run one. */
    public static final int NO = 1;
    /** {@code wait} gave up, and the sandbox runs on. */
    public static final int STILL_RUNNING = 122;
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

    /** Returns a success. */
    public static VerbReply of(@Nullable Object value) {
        return new VerbReply(0, value);
    }

    /** Prints the value, if there is one, for a person. */
    public void print(PrintStream out) {
        String text = value == null ? "" : Views.full(value).orElseGet(value::toString);
        if (!text.isEmpty()) {
            out.println(text);
        }
    }
}
