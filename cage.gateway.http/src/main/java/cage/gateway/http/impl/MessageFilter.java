package cage.gateway.http.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.gateway.spi.DeniedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads one direction of HTTP/1.1, and keeps only a head. Its subclasses write each message anew, so the receiver cannot
 * find another end to it than this did. What RFC 9112 leaves open to two readings is refused.
 */
abstract class MessageFilter {
    static final long CHUNKED = -1;
    static final long UNTIL_CLOSE = -2;
    static final int LONGEST_HEAD = 64 << 10;
    static final String TOKEN = "[-!#$%&'*+.^_`|~0-9A-Za-z]+";

    private static final int MOST_FIELDS = 256;
    private static final Pattern NAME = Pattern.compile(TOKEN);
    private static final Pattern LENGTH = Pattern.compile("[0-9]{1,18}");
    private static final Pattern CHUNK_SIZE = Pattern.compile("([0-9A-Fa-f]{1,16})[ \t]*(;.*)?", Pattern.DOTALL);

    private enum State {
        START,
        HEADERS,
        CONTENT,
        CHUNK_START,
        CHUNK_END,
        TRAILERS
    }

    private final String subject;
    private final Sink out;
    private byte[] line = {};
    private int lineLength;
    private State state = State.START;
    private String start = "";
    private HeaderList fields = new HeaderList();
    private int headSize;
    private long length;
    private long left;

    /** Takes "request" or "response". */
    MessageFilter(String subject, Sink out) {
        this.subject = subject;
        this.out = out;
    }

    /** Passes a head on, and returns the length of its body, {@link #CHUNKED} or {@link #UNTIL_CLOSE}. */
    abstract long head(String startLine, HeaderList headers) throws IOException;

    abstract void content(ByteBuffer bytes) throws IOException;

    abstract void end(HeaderList trailers) throws IOException;

    /** Sees the bytes before each step, and returns true if it has taken them all, since they are not HTTP. */
    abstract boolean divert(ByteBuffer bytes) throws IOException;

    final void read(ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining() && !divert(bytes)) {
            if (state == State.CONTENT) {
                readContent(bytes);
            } else if (readLine(bytes)) {
                String whole = new String(line, 0, lineLength, ISO_8859_1);
                line = new byte[0];
                lineLength = 0;
                take(whole);
            }
        }
    }

    final boolean endsAtClose() {
        return state == State.CONTENT && length == UNTIL_CLOSE;
    }

    /** Returns the length that the headers give, or else the usual one. It leaves them one way to say it. */
    final long lengthOf(HeaderList headers, long usual) throws DeniedException {
        if (headers.has("Transfer-Encoding")) {
            if (!headers.members("Transfer-Encoding").equals(List.of("chunked"))) {
                throw malformed("a transfer coding other than chunked");
            }
            headers.remove("Content-Length");
            headers.set("Transfer-Encoding", "chunked");
            return CHUNKED;
        }
        if (!headers.has("Content-Length")) {
            return usual;
        }
        List<String> lengths =
                headers.members("Content-Length").stream().distinct().toList();
        if (lengths.size() != 1 || !LENGTH.matcher(lengths.get(0)).matches()) {
            throw malformed("a bad Content-Length");
        }
        long given = Long.parseLong(lengths.get(0));
        headers.set("Content-Length", Long.toString(given));
        return given;
    }

    final void writeText(String text) throws IOException {
        out.write(ByteBuffer.wrap(text.getBytes(ISO_8859_1)));
    }

    final void writeContent(ByteBuffer bytes) throws IOException {
        if (length != CHUNKED) {
            out.write(bytes);
        } else if (bytes.hasRemaining()) {
            writeText(Integer.toHexString(bytes.remaining()) + "\r\n");
            out.write(bytes);
            writeText("\r\n");
        }
    }

    final void writeEnd(String trailers) throws IOException {
        if (length == CHUNKED) {
            writeText("0\r\n" + trailers);
        }
    }

    final DeniedException malformed(String fault) {
        return new DeniedException("a " + subject + " has " + fault);
    }

    private void readContent(ByteBuffer bytes) throws IOException {
        int count = (int) Math.min(left, bytes.remaining());
        ByteBuffer piece = bytes.slice(bytes.position(), count);
        bytes.position(bytes.position() + count);
        left -= count;
        content(piece);
        if (left == 0 && length == CHUNKED) {
            enter(State.CHUNK_END);
        } else if (left == 0) {
            endMessage();
        }
    }

    /** Returns whether the line is whole. */
    private boolean readLine(ByteBuffer bytes) throws DeniedException {
        while (bytes.hasRemaining()) {
            char next = (char) (bytes.get() & 0xff);
            boolean afterReturn = lineLength > 0 && line[lineLength - 1] == '\r';
            if (++headSize > LONGEST_HEAD) {
                throw malformed("a head of more than " + (LONGEST_HEAD >> 10) + " KiB");
            }
            if (next == '\n') {
                lineLength -= afterReturn ? 1 : 0;
                return true;
            }
            if (afterReturn || (next < ' ' && next != '\t' && next != '\r')) {
                throw malformed("a control character in its head, or is not HTTP/1.1");
            }
            if (lineLength == line.length) {
                // It never has more room than the head has left.
                line = Arrays.copyOf(line, lineLength + Math.min(lineLength + 64, LONGEST_HEAD - headSize + 1));
            }
            line[lineLength++] = (byte) next;
        }
        return false;
    }

    private void take(String text) throws IOException {
        if (state == State.START) {
            start = text;
            state = text.isEmpty() ? State.START : State.HEADERS;
        } else if (state == State.CHUNK_START) {
            startChunk(text);
        } else if (state == State.CHUNK_END) {
            if (!text.isEmpty()) {
                throw malformed("a chunk that is longer than it says");
            }
            enter(State.CHUNK_START);
        } else if (!text.isEmpty()) {
            addField(text);
        } else if (state == State.HEADERS) {
            startBody();
        } else {
            endMessage();
        }
    }

    private void addField(String text) throws DeniedException {
        String name = text.substring(0, Math.max(text.indexOf(':'), 0));
        if (!NAME.matcher(name).matches()) {
            throw malformed("a malformed header");
        }
        if (fields.size() == MOST_FIELDS) {
            throw malformed("more than " + MOST_FIELDS + " headers");
        }
        fields.add(name, text.substring(name.length() + 1).trim());
    }

    private void startBody() throws IOException {
        length = head(start, fields);
        start = "";
        fields = new HeaderList();
        left = length == UNTIL_CLOSE ? Long.MAX_VALUE : length;
        if (length == 0) {
            endMessage();
        } else {
            enter(length == CHUNKED ? State.CHUNK_START : State.CONTENT);
        }
    }

    private void startChunk(String text) throws DeniedException {
        Matcher size = CHUNK_SIZE.matcher(text);
        left = size.matches() ? Long.parseUnsignedLong(size.group(1), 16) : -1;
        if (left < 0) {
            throw malformed("a malformed chunk");
        }
        enter(left == 0 ? State.TRAILERS : State.CONTENT);
    }

    private void endMessage() throws IOException {
        // Some receivers take trailers for headers.
        fields.remove("Host", "Content-Length", "Transfer-Encoding", "Content-Encoding");
        end(fields);
        fields = new HeaderList();
        enter(State.START);
    }

    private void enter(State next) {
        state = next;
        headSize = 0;
    }
}
