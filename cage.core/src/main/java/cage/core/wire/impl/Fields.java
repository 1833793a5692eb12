package cage.core.wire.impl;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reads the fields of one frame. A field that is short or malformed is an {@link IllegalArgumentException}. */
public final class Fields {
    private final ByteBuffer buffer;

    /** Reads the buffer's remaining bytes. */
    public Fields(ByteBuffer bytes) {
        buffer = bytes.slice().order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Returns whether a field follows. An init of another release may send fewer. */
    public boolean hasMore() {
        return buffer.hasRemaining();
    }

    /** Takes a 32-bit number. */
    public int takeInt() {
        return need(Integer.BYTES).getInt();
    }

    /** Takes a 64-bit number. */
    public long takeLong() {
        return need(Long.BYTES).getLong();
    }

    /** Takes a time of the wall clock, in nanoseconds. */
    public Instant takeInstant() {
        return Instant.EPOCH.plusNanos(takeLong());
    }

    /** Takes a whole frame, which must be of this type, and returns its fields. */
    public Fields takeFrame(int type) {
        if (takeInt() != type) {
            throw new IllegalArgumentException("a frame is not of the type " + type);
        }
        int size = takeCount();
        Fields frame = new Fields(buffer.slice(buffer.position(), size));
        buffer.position(buffer.position() + size);
        return frame;
    }

    /** Takes a 32-bit truth. */
    public boolean takeBoolean() {
        return takeInt() != 0;
    }

    /** Takes a number that is 0 for none, or 1 for the first of the choices, and so on. */
    public <T> Optional<T> takeChoice(List<T> choices) {
        int number = takeInt();
        if (number < 0 || number > choices.size()) {
            throw new IllegalArgumentException("unknown tag " + number);
        }
        return number == 0 ? Optional.empty() : Optional.of(choices.get(number - 1));
    }

    /** Takes a string of bytes, as a view. */
    public ByteBuffer takeBytes() {
        int size = takeCount();
        ByteBuffer bytes = need(size + 1).slice(buffer.position(), size);
        buffer.position(buffer.position() + size + 1);
        return bytes;
    }

    /** Takes text. */
    public String takeText() {
        return StandardCharsets.UTF_8.decode(takeBytes()).toString();
    }

    /** Takes the count of a list. */
    public int takeCount() {
        int count = takeInt();
        need(count);
        return count;
    }

    /** Takes a list of texts. */
    public List<String> takeTexts() {
        List<String> texts = new ArrayList<>();
        for (int left = takeCount(); left > 0; left--) {
            texts.add(takeText());
        }
        return List.copyOf(texts);
    }

    private ByteBuffer need(int bytes) {
        if (bytes < 0 || bytes > buffer.remaining()) {
            throw new IllegalArgumentException("a frame ends before its field of " + bytes + " bytes");
        }
        return buffer;
    }
}
