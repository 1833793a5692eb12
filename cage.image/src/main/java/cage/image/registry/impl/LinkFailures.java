package cage.image.registry.impl;

import cage.api.Text;
import java.io.EOFException;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Words the failures of the JDK's client. Its exceptions quote what a server sent, which may be a signed URL or the echo
 * of a token, so none becomes a cause.
 */
final class LinkFailures {
    private LinkFailures() {}

    /** No connection could be made, so nothing was sent. */
    static final class Unreachable extends IOException {
        Unreachable(String message) {
            super(message);
        }
    }

    /** Returns what to throw for a connection that was made, and gave no whole reply. */
    static IOException of(Origin origin, Throwable failure) {
        IOException reason = reason(failure);
        String message = "no whole reply from " + origin + ": " + reason.getMessage();
        return reason instanceof ProtocolException
                ? new IOException(message, reason)
                : new TransientFailure(message, reason);
    }

    private static IOException reason(Throwable failure) {
        if (failure instanceof SocketTimeoutException stall) {
            return stall;
        }
        if (find(ProtocolException.class, failure) != null || find(IllegalArgumentException.class, failure) != null) {
            return new ProtocolException("its reply is not valid HTTP");
        }
        if (find(EOFException.class, failure) != null) {
            return new EOFException("it closed the connection early");
        }
        SocketException socket = find(SocketException.class, failure);
        return new SocketException(
                socket == null ? "the connection broke" : Text.printable(String.valueOf(socket.getMessage())));
    }

    /** Returns the innermost exception of a type among a failure and its causes. */
    static <T extends Throwable> @Nullable T find(Class<T> type, Throwable failure) {
        T found = null;
        for (Throwable each = failure; each != null; each = each.getCause()) {
            found = type.isInstance(each) ? type.cast(each) : found;
        }
        return found;
    }
}
