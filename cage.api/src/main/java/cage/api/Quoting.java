package cage.api;

import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;

/** Writes any text so that it reads back as one value, and cannot steer a terminal on the way. */
final class Quoting {
    private static final Pattern PLAIN = Pattern.compile("[A-Za-z0-9_@%+=:,./-]+");

    private Quoting() {}

    static String forShell(String word) {
        if (PLAIN.matcher(word).matches()) {
            return word;
        }
        if (Text.printable(word).equals(word)) {
            return "'" + word.replace("'", "'\\''") + "'";
        }
        // With no quote inside, a shell that lacks this form still reads one harmless word.
        StringBuilder out = new StringBuilder("$'");
        for (byte b : word.getBytes(StandardCharsets.UTF_8)) {
            String plain = String.valueOf((char) b);
            out.append(PLAIN.matcher(plain).matches() ? plain : String.format("\\%03o", b & 0xff));
        }
        return out.append('\'').toString();
    }

    static String forToml(String value) {
        StringBuilder out = new StringBuilder("\"");
        value.codePoints().forEach(c -> {
            String plain = Character.toString(c);
            if (c == '"' || c == '\\') {
                out.append('\\');
            }
            out.append(Text.printable(plain).equals(plain) ? plain : String.format("\\u%04x", c));
        });
        return out.append('"').toString();
    }
}
