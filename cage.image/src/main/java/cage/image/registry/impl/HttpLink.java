package cage.image.registry.impl;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.net.Socket;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One connection to a server, which carries one request at a time. Its failures are the socket's own. */
final class HttpLink {
    private static final int LONGEST_LINE = 4096;
    private static final int MOST_TRAILERS = 64;
    private static final Pattern CHUNK = Pattern.compile("(\\p{XDigit}{1,15})[ \\t]*(?:;.*)?");

    /** How the end of the body in hand is known. */
    private enum Framing {
        LENGTH,
        FIRST_CHUNK,
        LATER_CHUNK,
        CLOSE
    }

    private final DeadlineSocket wire;
    private final Socket socket;
    private final InputStream in;
    private final Waits waits;
    private Framing framing = Framing.LENGTH;
    private long left;
    private boolean keepsAlive;

    /** The socket is the wire, or TLS over it. */
    HttpLink(DeadlineSocket wire, Socket socket, Waits waits) throws IOException {
        this.wire = wire;
        this.socket = socket;
        this.waits = waits;
        in = new BufferedInputStream(socket.getInputStream());
    }

    ReplyHead send(WebRequest request) throws IOException {
        keepsAlive = false;
        wire.extend();
        socket.getOutputStream().write(request.toBytes());
        ReplyHead head = new ReplyHead(in);
        long length = head.length();
        framing = length >= 0 ? Framing.LENGTH : head.isChunked() ? Framing.FIRST_CHUNK : Framing.CLOSE;
        left = framing == Framing.CLOSE ? Long.MAX_VALUE : Math.max(length, 0);
        keepsAlive = head.keepsAlive();

        return head;
    }

    /** Gives the reads that follow the time of one stall. */
    void extend() {
        wire.extend();
    }

    /** Reads at least one byte of the body, or returns -1 at its end. */
    int read(byte[] bytes) throws IOException {
        if (left == 0 && framing != Framing.LENGTH) {
            nextChunk();
        }
        if (left == 0) {
            return -1;
        }
        int count = in.read(bytes, 0, (int) Math.min(bytes.length, left));
        if (count < 0 && framing != Framing.CLOSE) {
            throw new EOFException("it closed the connection early");
        }
        left -= Math.max(count, 0);

        return count;
    }

    private void nextChunk() throws IOException {
        boolean ended = framing == Framing.FIRST_CHUNK || line().isEmpty();
        Matcher size = CHUNK.matcher(ended ? line() : "");
        if (!size.matches()) {
            throw new ProtocolException("its reply has a bad chunk");
        }
        left = Long.parseLong(size.group(1), 16);
        framing = Framing.LATER_CHUNK;
        if (left == 0) {
            for (int trailers = 0; !line().isEmpty(); trailers++) {
                if (trailers == MOST_TRAILERS) {
                    throw new ProtocolException("its reply has too many trailers");
                }
            }
            framing = Framing.LENGTH;
        }
    }

    private String line() throws IOException {
        return ReplyHead.line(in, LONGEST_LINE);
    }

    /** Returns whether the link is ready for another request. The rest of a body gets a glance to arrive. */
    boolean finish() {
        wire.extend(Duration.ofMillis(Waits.GLANCE_MILLIS));
        byte[] rest = new byte[LONGEST_LINE];
        try {
            while (keepsAlive && left <= rest.length) {
                if (read(rest) < 0) {
                    return in.available() == 0;
                }
            }
            return false;
        } catch (IOException e) {
            return false;
        }
    }

    /** Closes the wire alone, since the goodbye of TLS can block. */
    void close() {
        waits.release(wire);
    }
}
