package cage.api;

/** Makes text that came from a user or a sandbox safe to show. */
public final class Text {
    private Text() {}

    /**
     * Returns the text with each character that could move the cursor, start a line or reorder a line written as an
     * escape: {@code \n}, {@code \r}, {@code \t}, {@code \x1b}, or a backslash, {@code u} and four digits.
     */
    public static String printable(String text) {
        StringBuilder out = new StringBuilder(text.length());
        for (int at = 0; at < text.length(); ) {
            int c = text.codePointAt(at);
            at += Character.charCount(c);
            switch (c) {
                case '\n' -> out.append("\\n");
                case '\r' -> out.append("\\r");
                case '\t' -> out.append("\\t");
                default -> {
                    if (isUnsafe(c)) {
                        out.append(String.format(c < 0x100 ? "\\x%02x" : "\\u%04x", c));
                    } else {
                        out.appendCodePoint(c);
                    }
                }
            }
        }
        return out.toString();
    }

    private static boolean isUnsafe(int c) {
        return switch (Character.getType(c)) {
            case Character.CONTROL, Character.SURROGATE, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR ->
                true;
            case Character.FORMAT -> c <= Character.MAX_VALUE && c != 0x200c && c != 0x200d; // joiners are spelling
            default -> false;
        };
    }
}
