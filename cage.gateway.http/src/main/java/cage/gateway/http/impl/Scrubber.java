package cage.gateway.http.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Writes a star over each byte of each needle in a stream, however it is spelt and wherever the stream is cut. So no length
 * changes. Only what may be the start of a needle waits for more.
 *
 * <p>That wait can be seen. A sandbox that has a server repeat its guesses could learn a value from it, one character after
 * the other. So once any stream of the sandbox has paused a few characters into a needle, all of them keep back their
 * unfinished line, whatever it says.
 */
final class Scrubber {
    static final int TELLING_CHARACTERS = 4;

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

    Scrubber(Needles needles) {
        this.needles = needles;
    }

    /** Scrubs a text that is whole, and whose characters stand for bytes. */
    static String scrub(Needles needles, String text) {
        Scrubber scrubber = new Scrubber(needles);
        scrubber.search(ByteBuffer.wrap(text.getBytes(ISO_8859_1)));
        return new String(scrubber.window, ISO_8859_1);
    }

    /** Takes the next bytes, and returns those that can go on. */
    ByteBuffer next(ByteBuffer bytes) {
        search(bytes);
        for (Attempt attempt : attempts) {
            if (attempt.index >= TELLING_CHARACTERS) {
                needles.noteProbe();
            }
        }
        int safe = attempts.isEmpty() ? window.length : (int) (attempts.get(0).start - origin);
        return release(needles.wereProbed() ? Math.min(safe, startOfLine()) : safe);
    }

    /** Returns the rest, and is ready for another stream. */
    ByteBuffer finish() {
        attempts.clear();
        return release(window.length);
    }

    /** Returns how many bytes wait. */
    int held() {
        return window.length;
    }

    private void search(ByteBuffer bytes) {
        int from = window.length;
        byte[] all = Arrays.copyOf(window, from + bytes.remaining());
        bytes.get(all, from, bytes.remaining());
        window = all;
        for (int at = from; at < all.length; at++) {
            at = attempts.isEmpty() ? needles.skip(all, at) : at;
            step(all[at], at);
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

    private int startOfLine() {
        int start = window.length;
        while (start > 0
                && window.length - start < needles.longestMatch()
                && !Needles.endsEveryMatch(window[start - 1])) {
            start--;
        }
        return start;
    }

    private ByteBuffer release(int count) {
        ByteBuffer released = ByteBuffer.wrap(window, 0, count);
        window = Arrays.copyOfRange(window, count, window.length);
        origin += count;
        return released;
    }
}
