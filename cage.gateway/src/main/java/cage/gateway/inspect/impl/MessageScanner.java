package cage.gateway.inspect.impl;

import cage.gateway.spi.DeniedException;
import io.netty.buffer.ByteBuf;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Follows the HTTP/1 messages of one direction (RFC 9112), and refuses any that two readers could end in different
 * places. It keeps one field at most, and skips a body unread.
 */
abstract class MessageScanner {
    /** The most that is kept of a field: its name, or the value of a {@link Field}. */
    static final int MAX_KEPT = 512;

    /** The fields that decide where a message goes or where it ends. */
    enum Field {
        HOST,
        CONTENT_LENGTH,
        TRANSFER_ENCODING,
        CONNECTION,
        UPGRADE,
        EXPECT;

        private static final Field[] ALL = values();

        /** Some servers read an underscore as a hyphen, so both match. */
        static @Nullable Field named(String name) {
            String constant = name.replace('-', '_');
            for (Field field : ALL) {
                if (field.name().equalsIgnoreCase(constant)) {
                    return field;
                }
            }
            return null;
        }
    }

    private enum Part {
        START,
        NAME,
        VALUE,
        BODY,
        CHUNK_SIZE,
        CHUNK_EXTENSION,
        CHUNK,
        CHUNK_END
    }

    private final StringBuilder text = new StringBuilder();
    private Part part = Part.START;
    private @Nullable Field field;
    private boolean afterReturn;
    private boolean quoted;
    private boolean trailers;
    private boolean chunked;
    private long length = -1;
    private long left;

    /** Takes a byte of a message's first line, and returns whether it was the last. */
    abstract boolean firstLine(int b) throws DeniedException;

    /** Takes a field of the head. */
    void field(Field name, String value) throws DeniedException {}

    /** Returns whether a body follows, if the fields announce one. */
    abstract boolean headEnded(boolean hasLength, boolean isChunked) throws DeniedException;

    /** May look at the next bytes of a body with a length, which start at the reader's index. */
    void body(ByteBuf bytes, int count) throws DeniedException {}

    void messageEnded() {}

    /** Whether a line feed alone ends a line. */
    boolean allowsBareLineFeed() {
        return false;
    }

    /** Reads one byte, or as much of a body or chunk as there is. */
    final void step(ByteBuf bytes) throws DeniedException {
        if (part == Part.BODY || part == Part.CHUNK) {
            skipContent(bytes);
            return;
        }
        int b = bytes.readUnsignedByte();
        if (part == Part.START) {
            part = firstLine(b) ? Part.NAME : Part.START;
        } else if (b == '\n' && (afterReturn || allowsBareLineFeed())) {
            afterReturn = false;
            lineEnded();
            text.setLength(0);
        } else if (afterReturn || b == '\n') {
            throw malformed("a line does not end with CR LF");
        } else if (b == '\r') {
            afterReturn = true;
        } else {
            inLine(b);
        }
    }

    /** Whether the last step was in a line that cannot be judged yet. */
    final boolean undecided() {
        return part == Part.NAME ? afterReturn || text.length() > 0 : part == Part.VALUE && field != null;
    }

    /** Whether the last step was among the fields of a head or of trailers. */
    final boolean inFields() {
        return part == Part.NAME || part == Part.VALUE;
    }

    private void skipContent(ByteBuf bytes) throws DeniedException {
        int count = (int) Math.min(left, bytes.readableBytes());
        if (part == Part.BODY) {
            body(bytes, count);
        }
        bytes.skipBytes(count);
        left -= count;
        if (left == 0 && part == Part.CHUNK) {
            part = Part.CHUNK_END;
        } else if (left == 0) {
            endMessage();
        }
    }

    private void inLine(int b) throws DeniedException {
        if ((b < ' ' && b != '\t') || b == 0x7f) {
            throw malformed("a line has a control character");
        }
        switch (part) {
            case NAME -> inName(b);
            case VALUE -> {
                if (field != null) {
                    keep(b);
                }
            }
            case CHUNK_SIZE -> {
                if (b == ';') {
                    part = Part.CHUNK_EXTENSION;
                } else {
                    keep(b);
                }
            }
            case CHUNK_EXTENSION -> {
                quoted ^= b == '"';
                if (b == '\\') {
                    throw malformed("a chunk's extension has an escape");
                }
            }
            default -> throw malformed("a chunk is longer than its size");
        }
    }

    private void inName(int b) throws DeniedException {
        if (isToken(b)) {
            keep(b);
            return;
        }
        if (b != ':' || text.length() == 0) {
            throw malformed("a field is folded, or its name is not a token");
        }
        field = Field.named(text.toString());
        if (field != null && (trailers || text.indexOf("_") >= 0)) {
            throw malformed(text + (trailers ? " is among the trailers" : " has an underscore"));
        }
        text.setLength(0);
        part = Part.VALUE;
    }

    private void keep(int b) throws DeniedException {
        if (text.length() == MAX_KEPT) {
            throw malformed("a field or a chunk's size is too long");
        }
        text.append((char) b);
    }

    private void lineEnded() throws DeniedException {
        switch (part) {
            case NAME -> fieldsEnded();
            case VALUE -> {
                part = Part.NAME;
                if (field != null) {
                    fieldEnded(field, text.toString().trim());
                }
            }
            case CHUNK_END -> part = Part.CHUNK_SIZE;
            default -> {
                if (quoted) {
                    throw malformed("a chunk's extension has an open quote");
                }
                left = number(text.toString().stripTrailing(), 16, "a chunk's size");
                trailers = left == 0;
                part = trailers ? Part.NAME : Part.CHUNK;
            }
        }
    }

    private void fieldEnded(Field name, String value) throws DeniedException {
        if (name == Field.CONTENT_LENGTH || name == Field.TRANSFER_ENCODING) {
            if (chunked || length >= 0) {
                throw malformed("more than one field gives the body's length");
            }
            if (name == Field.TRANSFER_ENCODING) {
                chunked = value.toLowerCase(Locale.ROOT).equals("chunked");
                if (!chunked) {
                    throw malformed("Transfer-Encoding is not chunked");
                }
            } else if (value.length() > 1 && value.startsWith("0")) {
                throw malformed("Content-Length could be read as octal");
            } else {
                length = number(value, 10, "Content-Length");
            }
        }
        field(name, value);
    }

    private void fieldsEnded() throws DeniedException {
        if (text.length() > 0) {
            throw malformed("a field has no colon");
        }
        if (trailers || !headEnded(length >= 0, chunked) || (!chunked && length <= 0)) {
            endMessage();
        } else {
            left = length;
            part = chunked ? Part.CHUNK_SIZE : Part.BODY;
        }
    }

    private void endMessage() {
        part = Part.START;
        trailers = false;
        chunked = false;
        length = -1;
        messageEnded();
    }

    private static long number(String digits, int radix, String what) throws DeniedException {
        long value = digits.isEmpty() ? -1 : 0;
        for (int i = 0; i < digits.length() && value >= 0; i++) {
            int digit = Character.digit(digits.charAt(i), radix);
            value = digit < 0 || value >= 1L << 56 ? -1 : value * radix + digit;
        }
        if (value < 0) {
            throw malformed(what + " is not a number");
        }
        return value;
    }

    static boolean isToken(int b) {
        return b > ' ' && b < 0x7f && "\"(),/:;<=>?@[\\]{}".indexOf(b) < 0;
    }

    static DeniedException malformed(String why) {
        return new DeniedException("the HTTP request is malformed: " + why);
    }
}
