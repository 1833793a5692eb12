package cage.gateway.http.impl;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A point in the tree of the ways to write one printable character: itself, or escaped for a URL, JSON or HTML. */
final class Spelling {
    /** No way has more bytes. */
    static final int LONGEST = 7;

    private static final Map<Character, String> ENTITIES =
            Map.of('&', "&amp;", '<', "&lt;", '>', "&gt;", '"', "&quot;", '\'', "&apos;");

    private static final Spelling[] ROOTS = new Spelling[128];

    static {
        for (char c = ' '; c <= '~'; c++) {
            ROOTS[c] = new Spelling();
            for (String way : waysToWrite(c)) {
                ROOTS[c].add(way);
            }
        }
    }

    private byte[] bytes = {};
    private Spelling[] branches = {};
    private boolean whole;

    private Spelling() {}

    static Spelling of(byte character) {
        return ROOTS[character];
    }

    /** Returns whether the character starts escapes, so that one way to write it is the start of another. */
    static boolean isEscape(byte character) {
        return character == '%' || character == '\\' || character == '&';
    }

    @Nullable
    Spelling after(byte next) {
        for (int i = 0; i < bytes.length; i++) {
            if (bytes[i] == next) {
                return branches[i];
            }
        }
        return null;
    }

    boolean isWhole() {
        return whole;
    }

    boolean goesOn() {
        return bytes.length > 0;
    }

    /** An escape may be escaped once more, as in a URL that is a parameter, or in JSON that is a string. */
    private static List<String> waysToWrite(char c) {
        List<String> ways = new ArrayList<>(List.of(String.valueOf(c), "&#" + (int) c + ";", "&#0" + (int) c + ";"));
        for (HexFormat format : List.of(HexFormat.of(), HexFormat.of().withUpperCase())) {
            String hex = format.toHexDigits((byte) c);
            ways.addAll(
                    List.of("%" + hex, "%25" + hex, "\\u00" + hex, "\\\\u00" + hex, "\\x" + hex, "&#x" + hex + ";"));
        }
        if ("\"'/\\".indexOf(c) >= 0) {
            ways.addAll(List.of("\\" + c, "\\\\" + c, "\\\\\\" + c));
        }
        if (c == ' ') {
            ways.add("+");
        }
        ways.add(ENTITIES.getOrDefault(c, String.valueOf(c)));
        return ways;
    }

    private void add(String way) {
        Spelling at = this;
        for (int i = 0; i < way.length(); i++) {
            Spelling next = at.after((byte) way.charAt(i));
            if (next == null) {
                next = new Spelling();
                int count = at.bytes.length;
                at.bytes = Arrays.copyOf(at.bytes, count + 1);
                at.branches = Arrays.copyOf(at.branches, count + 1);
                at.bytes[count] = (byte) way.charAt(i);
                at.branches[count] = next;
            }
            at = next;
        }
        at.whole = true;
    }
}
