package cage.profile.impl;

import cage.api.Text;
import java.lang.reflect.Array;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.tomlj.Toml;
import org.tomlj.TomlArray;
import org.tomlj.TomlParseResult;

/** Hands the properties of a configuration to a sink. */
final class ConfigurationKeys {
    /** What containers and their tools add to a configuration. Any other unknown key is an error. */
    private static final Pattern FOREIGN =
            Pattern.compile("(service\\.|component\\.|osgi\\.|felix\\.|org\\.apache\\.|[.:_]).*");

    /** Text in quotes, or a list. An IPv6 address has brackets too, but also a colon. */
    private static final Pattern LIKE_TOML = Pattern.compile("(?s)\".*|\\[\\s*[\"'].*|\\[(?![0-9A-Fa-f]*:).*");

    private ConfigurationKeys() {}

    /** Reads the properties in the order of their keys, and first shows each text without quotes to {@code bare}. */
    static void readInto(KeySink sink, Map<String, ?> properties, BiConsumer<String, String> bare) {
        new TreeMap<String, Object>(properties).forEach((key, value) -> {
            if (FOREIGN.matcher(key).matches()) {
                return;
            }
            int dot = key.indexOf('.');
            Optional<PairTable> table = dot < 0 ? Optional.empty() : PairTable.named(key.substring(0, dot));
            if (table.isPresent()) {
                sink.setPair(
                        table.get(), key.substring(dot + 1), table.get() == PairTable.ENV ? value : typed(key, value));
                return;
            }
            if (value instanceof String text && !LIKE_TOML.matcher(text.strip()).matches()) {
                bare.accept(key, text);
            }
            set(sink, key, typed(key, value));
        });
    }

    private static void set(KeySink sink, String key, Object value) {
        if (value instanceof Collection<?> values) {
            sink.setAll(key, List.copyOf(values), index -> {});
        } else {
            sink.set(key, value);
        }
    }

    /** Karaf gives the values of a .cfg file their types only if all have quotes. Otherwise all arrive as text. */
    private static Object typed(String key, Object value) {
        if (value.getClass().isArray()) {
            return IntStream.range(0, Array.getLength(value))
                    .mapToObj(index -> Array.get(value, index))
                    .toList();
        }
        if (!(value instanceof String text)) {
            return value;
        }
        // A properties file keeps the spaces at the end of a line, which would become part of a path.
        String stripped = text.strip();
        if (!LIKE_TOML.matcher(stripped).matches()) {
            return key.equals(PairTable.ENV.key) ? text : stripped;
        }
        TomlParseResult toml = Toml.parse("value = " + stripped);
        Object parsed = toml.hasErrors() || toml.size() > 1 ? null : toml.get("value");
        if (parsed == null) {
            throw new IllegalArgumentException(Text.printable(Keys.shortened(key))
                    + " starts with a quote or a bracket, but is no text in quotes and no list; write a list as"
                    + " [\"one\", \"two\"]");
        }
        return parsed instanceof TomlArray array ? array.toList() : parsed;
    }
}
