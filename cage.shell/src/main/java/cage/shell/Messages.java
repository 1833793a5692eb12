package cage.shell;

import cage.api.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;

/** What cage itself says on stderr: always one line, which starts with its name and cannot steer a terminal. */
public final class Messages {
    private Messages() {}

    /** Says something. */
    public static void say(VerbCaller caller, String message) {
        caller.err().println("cage: " + Text.printable(message));
        caller.err().flush();
    }

    /** Says what went wrong, and returns the reply for it. */
    public static VerbReply fail(VerbCaller caller, int status, String message) {
        say(caller, message);
        return new VerbReply(status, null);
    }

    /** The same for an exception. */
    public static VerbReply fail(VerbCaller caller, int status, Exception cause) {
        return fail(caller, status, describe(cause));
    }

    /** Returns an exception in the words of a message. */
    public static String describe(Exception cause) {
        // For the commonest errors the JDK's message is only the path.
        if (cause instanceof FileSystemException e && e.getReason() == null) {
            if (e instanceof NoSuchFileException) {
                return e.getMessage() + ": No such file or directory";
            }
            return e instanceof AccessDeniedException ? e.getMessage() + ": Permission denied" : e.toString();
        }
        boolean expected = cause instanceof IOException
                || cause instanceof UncheckedIOException
                || cause instanceof IllegalArgumentException
                || cause instanceof IllegalStateException;
        String message = cause.getMessage();
        return expected && message != null ? message : cause.toString();
    }
}
