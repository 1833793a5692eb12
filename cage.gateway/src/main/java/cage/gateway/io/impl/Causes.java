package cage.gateway.io.impl;

import io.netty.channel.ChannelException;
import java.io.IOException;
import java.util.concurrent.CompletionException;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns failures into the reasons that users read. */
public final class Causes {
    private static final Logger LOG = LoggerFactory.getLogger(Causes.class);

    /** As in "recv(..) failed with error(-104): Connection reset by peer". */
    private static final Pattern NATIVE_CALL = Pattern.compile("^.*\\(\\.\\.\\) failed[^:]*: ");

    private Causes() {}

    /** Returns what was thrown inside a future. */
    public static Throwable unwrap(Throwable failure) {
        Throwable cause = failure.getCause();
        return cause != null && (failure instanceof CompletionException || failure instanceof ChannelException)
                ? cause
                : failure;
    }

    /** Returns one line. What is no failure of input or output is a fault of the gateway, and is logged. */
    public static String describe(Throwable failure) {
        Throwable cause = unwrap(failure);
        if (!(cause instanceof IOException)) {
            LOG.debug("The gateway has failed", cause);
            return "the gateway has failed: " + cause;
        }
        String message = cause.getMessage();
        return message == null
                ? "the connection is closed"
                : NATIVE_CALL.matcher(message).replaceFirst("");
    }
}
