package cage.archive.cache;

import cage.api.Text;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;

/** The words in which a cache fails. */
public final class CacheErrors {
    private CacheErrors() {}

    /** Returns what a service throws: one printable line that starts with the action. */
    public static IOException failure(String action, IOException cause) {
        boolean interrupted = Thread.currentThread().isInterrupted();
        String message = Text.printable(action + ": " + (interrupted ? "interrupted" : reason(cause)));
        IOException failure = interrupted ? new InterruptedIOException(message) : new IOException(message);
        failure.initCause(cause);
        return failure;
    }

    /** Returns the message, which for two exceptions of the JDK would be a bare path. */
    public static String reason(IOException e) {
        if (e instanceof NoSuchFileException) {
            return e.getMessage() + " does not exist";
        }
        return e instanceof AccessDeniedException
                ? "permission denied for " + e.getMessage()
                : String.valueOf(e.getMessage());
    }
}
