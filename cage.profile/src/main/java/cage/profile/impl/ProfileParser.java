package cage.profile.impl;

import cage.api.Text;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.tomlj.Toml;
import org.tomlj.TomlArray;
import org.tomlj.TomlParseError;
import org.tomlj.TomlParseOptions;
import org.tomlj.TomlParseResult;
import org.tomlj.TomlPosition;
import org.tomlj.TomlTable;

/** Hands the keys of a profile or a ceiling to a sink, and says on which line it goes wrong. */
final class ProfileParser {
    private static final String BYTE_ORDER_MARK = "\uFEFF";

    private final String text;
    private final String source;
    private int line = 1;

    ProfileParser(String text, String source) {
        this.text = (text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text).replace("\r\n", "\n");
        this.source = source;
    }

    boolean isBlank() {
        return text.isBlank();
    }

    /** Returns the line of the value that the sink is being given. */
    int line() {
        return line;
    }

    void parseInto(KeySink sink) throws IOException {
        TomlParseResult toml = Toml.parse(text, TomlParseOptions.sourceless());
        if (toml.hasErrors()) {
            TomlParseError error = toml.errors().get(0);
            throw new IOException(source + ", line " + error.position().line() + ", column "
                    + error.position().column() + ": " + explain(error));
        }
        try {
            keys(toml, sink);
        } catch (IllegalArgumentException e) {
            throw new IOException(source + ", line " + line + ": " + e.getMessage(), e);
        }
    }

    private void keys(TomlTable toml, KeySink sink) {
        for (Map.Entry<String, Object> entry : toml.entrySet()) {
            String key = entry.getKey();
            at(toml.inputPositionOf(List.of(key)));
            Optional<PairTable> table = PairTable.named(key);
            if (entry.getValue() instanceof TomlTable pairs && table.isPresent()) {
                pairs(table.get(), pairs, sink);
            } else if (entry.getValue() instanceof TomlArray array) {
                sink.setAll(key, array.toList(), index -> at(array.inputPositionOf(index)));
            } else {
                sink.set(key, entry.getValue());
            }
            // After each key, so that two mounts on one target are reported at the second.
            sink.check();
        }
    }

    private void pairs(PairTable table, TomlTable pairs, KeySink sink) {
        // Under a heading a table runs to the end of the file, so a limit that is appended would silently not apply.
        boolean open = table == PairTable.ENV || textOf(line).stripLeading().startsWith("[");
        for (Map.Entry<String, Object> pair : pairs.entrySet()) {
            String name = pair.getKey();
            at(pairs.inputPositionOf(List.of(name)));
            if (open && !isEnvironmentLabel(table, pair) && sink.isStray(table, name, pair.getValue())) {
                throw new IllegalArgumentException(("%1$s stands in the table [%2$s], where it would be a %3$s; move it"
                                + " above [%2$s], or for a %3$s of that name write %2$s = [\"%1$s=...\"]")
                        .formatted(Text.printable(Keys.shortened(name)), table.key, table.member));
            }
            if (pair.getValue() instanceof TomlTable) {
                throw new IllegalArgumentException("the " + table.member + " " + Text.printable(Keys.shortened(name))
                        + " takes text in quotes, a whole number, true or false; put a name with a dot in quotes");
            }
            sink.setPair(table, name, pair.getValue());
        }
    }

    /** A label such as {@code env = "prod"} is common, and would be no value for the key. */
    private static boolean isEnvironmentLabel(PairTable table, Map.Entry<String, Object> pair) {
        return table == PairTable.LABEL
                && pair.getKey().equals(PairTable.ENV.key)
                && pair.getValue() instanceof String value
                && !value.contains("=");
    }

    private String textOf(int number) {
        return text.split("\n", -1)[number - 1];
    }

    private void at(@Nullable TomlPosition position) {
        if (position != null) {
            line = position.line();
        }
    }

    /** The library quotes the text that it stumbled over, which may be a secret. */
    private String explain(TomlParseError error) {
        String message = String.valueOf(error.getMessage());
        if (message.startsWith("Unexpected '")) {
            int c = textOf(error.position().line())
                    .codePoints()
                    .skip(error.position().column() - 1L)
                    .findFirst()
                    .orElse(' ');
            // A no-break space, a curly quote or a lone CR looks right in an editor.
            return (c < ' ' || c > '~') && !Character.isLetterOrDigit(c)
                    ? "not valid TOML: remove or retype the character U+%04X, %s".formatted(c, Character.getName(c))
                    : "not valid TOML; write key = \"value\", with text, sizes and times in quotes";
        }
        return "not valid TOML: " + Text.printable(message);
    }
}
