package cage.api;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;

/** Makes text that came from a user or a sandbox safe to show. */
public final class Text {
    private static final int QUOTED_CHARS = 200;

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

    /** Returns a value as a message shows it: {@link #printable}, in double quotes, and cut after 200 characters. */
    public static String quoted(String value) {
        String shown = value.length() > QUOTED_CHARS ? value.substring(0, QUOTED_CHARS) + "..." : value;
        return '"' + printable(shown) + '"';
    }

    /** Returns labels as {@code key="value"} with spaces between. No value can end its own quotes and pass for more. */
    public static String labels(Map<String, String> labels) {
        return labels.entrySet().stream()
                .map(label -> label.getKey() + "=\""
                        + label.getValue().replace("\\", "\\\\").replace("\"", "\\\"") + '"')
                .map(Text::printable)
                .collect(Collectors.joining(" "));
    }

    /**
     * Returns the last name of a path, read as UTF-8 under any locale. A byte that is not UTF-8 becomes a lone surrogate,
     * U+DC00 plus its value, so different names always give different text.
     */
    public static String fileName(Path path) {
        Path name = path.getFileName();
        return name == null ? "" : path(name);
    }

    /** Returns a whole path, read as {@link #fileName} reads a name. */
    public static String path(Path path) {
        String text = path.toString();
        if (text.chars().allMatch(c -> c < 0x80)) {
            return text;
        }
        ByteBuffer bytes = ByteBuffer.wrap(HostPath.of(path).toBytes());
        CharBuffer chars = CharBuffer.allocate(bytes.remaining());
        CharsetDecoder utf8 = StandardCharsets.UTF_8.newDecoder();
        while (utf8.decode(bytes, chars, true).isError()) {
            chars.put((char) (Character.MIN_LOW_SURROGATE + Byte.toUnsignedInt(bytes.get())));
        }
        return chars.flip().toString();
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
