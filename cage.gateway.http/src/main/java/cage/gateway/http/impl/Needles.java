package cage.gateway.http.impl;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.ArrayList;
import java.util.Base64;
import java.util.BitSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** The texts that no response to a sandbox may hold: each value, and its Base64. All its connections share them. */
final class Needles {
    /** What services want beside a token. It is no secret, and their pages hold it. */
    private static final Set<String> FILLER = Set.of(
            "x-oauth-basic",
            "x-access-token",
            "x-token-auth",
            "gitlab-ci-token",
            "oauth2accesstoken",
            "__token__",
            "api_token",
            "negotiate");

    /** No value holds a control character, so no match spans one. */
    static boolean endsEveryMatch(byte next) {
        return next < ' ' || next > '~';
    }

    private final List<byte[]> texts = new ArrayList<>();
    private final boolean[] firstBytes = new boolean[256];
    private final BitSet firstPairs = new BitSet(1 << 16);
    private final int longestMatch;

    Needles(List<String> values) {
        Set<String> distinct = new LinkedHashSet<>();
        for (String value : values) {
            addForms(distinct, value);
            // A server takes "Bearer TOKEN", "USER:TOKEN" and "TOKEN:" apart.
            for (String part : value.split("[ :]", -1)) {
                if (part.length() >= Credential.SHORTEST && !FILLER.contains(part.toLowerCase(Locale.ROOT))) {
                    addForms(distinct, part);
                }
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
    int skip(byte[] bytes, int from, int end) {
        int at = from;
        while (at < end - 1 && !(canStartWith(bytes[at]) && firstPairs.get(pair(bytes[at], bytes[at + 1])))) {
            at++;
        }
        return at;
    }

    /** It depends on the length of the longest value alone. */
    int longestMatch() {
        return longestMatch;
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
