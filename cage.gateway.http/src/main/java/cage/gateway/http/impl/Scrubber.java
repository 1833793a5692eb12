package cage.gateway.http.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Writes a star over each byte of each needle in a stream, however it is spelt and wherever the stream is cut. So no length
 * changes.
 *
 * <p>The sandbox can see which bytes wait for more. If that depended on a value, it could have a server repeat guesses, and
 * learn one character after the other. So the unfinished line waits whatever it says, up to the length of the longest match.
 */
final class Scrubber {
    private static final byte MASK = '*';

    /** The bytes since {@code start} spell the needle up to {@code index}, and part of the character there. */
    private static final class Attempt {
        final byte[] needle;
        final int index;
        final Spelling spelling;
        final long start;

        Attempt(byte[] needle, int index, Spelling spelling, long start) {
            this.needle = needle;
            this.index = index;
            this.spelling = spelling;
            this.start = start;
        }
    }

    private final Needles needles;

    /** The oldest comes first. */
    private List<Attempt> attempts = new ArrayList<>();

    private List<Attempt> survivors = new ArrayList<>();
    private byte[] window = {};

    /** The place in the stream of the window's first byte. */
    private long origin;

    /** The window's bytes from here to {@link #end} wait. */
    private int first;

    private int end;

    Scrubber(Needles needles) {
        this.needles = needles;
    }

    /** Scrubs a text that is whole, and whose characters stand for bytes. */
    static String scrub(Needles needles, String text) {
        Scrubber scrubber = new Scrubber(needles);
        scrubber.search(ByteBuffer.wrap(text.getBytes(ISO_8859_1)));
        return ISO_8859_1.decode(scrubber.finish()).toString();
    }

    /** Takes the next bytes, and returns those that can go on. */
    ByteBuffer next(ByteBuffer bytes) {
        int count = bytes.remaining();
        search(bytes);
        int earliest = Math.max(first, end - needles.longestMatch());
        // What waited before has no end of a line.
        for (int at = end; at > Math.max(earliest, end - count); at--) {
            if (Needles.endsEveryMatch(window[at - 1])) {
                return releaseUpTo(at);
            }
        }
        return releaseUpTo(earliest);
    }

    /** Returns the rest, and is ready for another stream. */
    ByteBuffer finish() {
        attempts.clear();
        return releaseUpTo(end);
    }

    /** Returns how many bytes wait. */
    int held() {
        return end - first;
    }

    private void search(ByteBuffer bytes) {
        int count = bytes.remaining();
        if (count > window.length - end) {
            moveWindow(count);
        }
        int from = end;
        bytes.get(window, from, count);
        end += count;
        for (int at = from; at < end; at++) {
            at = attempts.isEmpty() ? needles.skip(window, at, end) : at;
            step(window[at], at);
        }
    }

    private void step(byte next, int at) {
        for (int i = 0; i < attempts.size(); i++) {
            Attempt attempt = attempts.get(i);
            advance(attempt.needle, attempt.index, attempt.spelling, attempt.start, next, at);
        }
        if (needles.canStartWith(next)) {
            List<byte[]> texts = needles.texts();
            for (int i = 0; i < texts.size(); i++) {
                advance(texts.get(i), 0, Spelling.of(texts.get(i)[0]), origin + at, next, at);
            }
        }
        List<Attempt> spent = attempts;
        attempts = survivors;
        survivors = spent;
        spent.clear();
    }

    private void advance(byte[] needle, int index, Spelling spelling, long start, byte next, int at) {
        Spelling further = spelling.after(next);
        if (further == null) {
            return;
        }
        if (further.goesOn()) {
            survivors.add(new Attempt(needle, index, further, start));
        }
        if (!further.isWhole()) {
            return;
        }
        if (index + 1 == needle.length) {
            Arrays.fill(window, (int) (start - origin), at + 1, MASK);
        } else if (!Spelling.isEscape(needle[index]) || !hasArrived(needle, index + 1)) {
            survivors.add(new Attempt(needle, index + 1, Spelling.of(needle[index + 1]), start));
        }
    }

    /** A run of backslashes has very many readings. The oldest that gets to a character masks all that the others would. */
    private boolean hasArrived(byte[] needle, int index) {
        for (Attempt other : survivors) {
            if (other.needle == needle && other.index == index && other.spelling == Spelling.of(needle[index])) {
                return true;
            }
        }
        return false;
    }

    private ByteBuffer releaseUpTo(int place) {
        ByteBuffer released = ByteBuffer.wrap(window, first, place - first);
        first = place;
        if (window.length > 2 * held()) {
            moveWindow(0);
        }
        return released;
    }

    /** It leaves some room to spare, so that a long line in tiny pieces is not copied for each. */
    private void moveWindow(int room) {
        int held = held();
        byte[] moved = new byte[held + held / 4 + room];
        System.arraycopy(window, first, moved, 0, held);
        window = moved;
        origin += first;
        first = 0;
        end = held;
    }
}
