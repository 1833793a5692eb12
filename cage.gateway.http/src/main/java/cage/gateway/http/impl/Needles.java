package cage.gateway.http.impl;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.ArrayList;
import java.util.Base64;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The texts that no response to a sandbox may hold: each value, and its Base64. All its connections share them. */
final class Needles {
    /** No value holds a control character, so no match spans one. */
    static boolean endsEveryMatch(byte next) {
        return next < ' ' || next > '~';
    }

    private final List<byte[]> texts = new ArrayList<>();
    private final boolean[] firstBytes = new boolean[256];
    private final BitSet firstPairs = new BitSet(1 << 16);
    private final int longestMatch;
    private volatile boolean probed;

    Needles(List<String> values) {
        Set<String> distinct = new LinkedHashSet<>();
        for (String value : values) {
            addForms(distinct, value);
            // A server takes "Bearer TOKEN" and "USER:TOKEN" apart.
            String last = value.substring(Math.max(value.lastIndexOf(' '), value.lastIndexOf(':')) + 1);
            if (last.length() >= Credential.SHORTEST) {
                addForms(distinct, last);
            }
        }
        int longest = 0;
        for (String text : distinct) {
            texts.add(text.getBytes(US_ASCII));
            longest = Math.max(longest, text.length());
            addStarts(Spelling.of((byte) text.charAt(0)), Spelling.of((byte) text.charAt(1)));
        }
        longestMatch = longest * Spelling.LONGEST;
    }

    List<byte[]> texts() {
        return texts;
    }

    boolean canStartWith(byte next) {
        return firstBytes[next & 0xff];
    }

    /** Returns the first place from which a needle can start, as far as two bytes tell, or else that of the last byte. */
    int skip(byte[] bytes, int from) {
        int at = from;
        while (at < bytes.length - 1 && !(canStartWith(bytes[at]) && firstPairs.get(pair(bytes[at], bytes[at + 1])))) {
            at++;
        }
        return at;
    }

    int longestMatch() {
        return longestMatch;
    }

    /** Returns whether a stream has ever paused well into a needle. {@link Scrubber} says why that matters. */
    boolean wereProbed() {
        return probed;
    }

    void noteProbe() {
        probed = true;
    }

    private void addStarts(Spelling first, Spelling second) {
        for (byte one = ' '; one <= '~'; one++) {
            Spelling begun = first.after(one);
            if (begun == null) {
                continue;
            }
            firstBytes[one] = true;
            for (byte two = ' '; two <= '~'; two++) {
                if (begun.after(two) != null || (begun.isWhole() && second.after(two) != null)) {
                    firstPairs.set(pair(one, two));
                }
            }
        }
    }

    private static int pair(byte one, byte two) {
        return (one & 0xff) << 8 | (two & 0xff);
    }

    /** The sandbox chooses what is encoded before the value, so it can start at any byte of a group of three. */
    private static void addForms(Set<String> forms, String value) {
        forms.add(value);
        for (int before = 0; before < 3; before++) {
            byte[] bytes = (" ".repeat(before) + value).getBytes(US_ASCII);
            // These characters have all their six bits from the value.
            int from = (before * 8 + 5) / 6;
            int to = bytes.length * 8 / 6;
            forms.add(Base64.getEncoder().encodeToString(bytes).substring(from, to));
            forms.add(Base64.getUrlEncoder().encodeToString(bytes).substring(from, to));
        }
    }
}
