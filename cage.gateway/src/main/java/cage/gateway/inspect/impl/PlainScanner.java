package cage.gateway.inspect.impl;

import cage.gateway.inspect.impl.RequestLine.Kind;
import cage.gateway.spi.DeniedException;
import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * Reads a connection that has not shown itself to be HTTP. Its first line may yet be a request. If that only resembles
 * one, or the port is a web server's, a Host header in the lines that follow is refused.
 */
final class PlainScanner {
    /** Twice the largest head that common servers accept, which is Go's. */
    static final int MAX_HEAD = 2 << 20;

    private static final String HOST = "host";

    private enum Part {
        FIRST_LINE,
        LATER_LINES,
        UNREAD
    }

    private final Destination destination;
    private final RequestLine line = new RequestLine();
    private Part part = Part.FIRST_LINE;
    private long read;

    /** How much of {@link #HOST} the line has begun with, or -1 if with something else. */
    private int matched = -1;

    PlainScanner(Destination destination) {
        this.destination = destination;
    }

    /** Returns the first line, with the reader's index after its {@code HTTP/}, if that proves to be a request. */
    @Nullable
    RequestLine scan(ByteBuf bytes) throws DeniedException {
        while (part != Part.UNREAD && bytes.isReadable()) {
            int b = bytes.readUnsignedByte();
            if (part == Part.LATER_LINES) {
                inLaterLine(b);
                continue;
            }
            Kind kind = line.take(b);
            if (kind == Kind.REQUEST) {
                return line;
            }
            if (kind == Kind.OTHER) {
                firstLineEnded();
                read = 0;
                matched = b == '\n' ? 0 : -1;
                part = destination.web() || line.resemblesRequest() ? Part.LATER_LINES : Part.UNREAD;
            } else if (b != '\r' && b != '\n' && ++read > MAX_HEAD && !destination.web()) {
                // Empty lines do not count: servers pass over any number of them.
                part = Part.UNREAD;
            }
        }
        return null;
    }

    void ended() throws DeniedException {
        if (part == Part.FIRST_LINE) {
            firstLineEnded();
        }
    }

    private void firstLineEnded() throws DeniedException {
        if (!destination.web()) {
            return;
        }
        // HTTP/0.9 has no version. On another port the same line asks Redis for a key.
        if (line.hasAbsoluteTarget()) {
            line.requireTarget(destination);
        }
        if (line.isProxyHeader()) {
            throw new DeniedException("a PROXY protocol header would hide what follows it");
        }
    }

    private void inLaterLine(int b) throws DeniedException {
        if (b == '\r' || b == '\n') {
            matched = 0;
            return;
        }
        if (matched == HOST.length() && b == ':') {
            throw new DeniedException("a Host header follows a line that is not a well-formed HTTP request");
        }
        if (matched >= 0 && matched < HOST.length() && (b | 0x20) == HOST.charAt(matched)) {
            matched++;
        } else if (b > ' ') {
            matched = -1;
        }
        if (++read > MAX_HEAD) {
            part = Part.UNREAD;
        }
    }
}
