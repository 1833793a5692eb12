package cage.api;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * What an operator has written down as the most that a launch of this JVM may ask for. The system property or the
 * configuration key {@code cage.ceiling} names its file. A launcher gives the entries their meaning, and refuses all
 * launches if one has none.
 */
public final class Ceiling {
    /** The name of the system property and of the configuration key for the file, and the PID of the other form. */
    public static final String PROPERTY = "cage.ceiling";

    private static final List<String> OWN_KEYS =
            List.of("max-sandboxes", "total-memory", "queue-size", "queue-timeout");

    /** One value of a key. A key with a list has one entry for each element, and one with no text for an empty list. */
    public static final class Entry {
        private final String key;
        private final String value;
        private final OptionalInt line;

        private Entry(String key, String value, OptionalInt line) {
            this.key = Objects.requireNonNull(key, "key");
            this.value = Objects.requireNonNull(value, "value");
            this.line = Objects.requireNonNull(line, "line");
        }

        /** Returns an entry. The line is empty where the source has none. */
        public static Entry of(String key, String value, OptionalInt line) {
            return new Entry(key, value, line);
        }

        /** Returns the key. */
        public String key() {
            return key;
        }

        /** Returns the value as an option of {@code cage run} would have it, such as {@code KEY=VALUE} for a label. */
        public String value() {
            return value;
        }

        /** Returns the line of the file, from 1. */
        public OptionalInt line() {
            return line;
        }

        /** Returns the key and the value, but never the value of a variable. */
        @Override
        public String toString() {
            return Text.printable(key) + " = "
                    + Text.quoted(key.equals("env") ? value.replaceAll("(?s)=.*", "=...") : value);
        }
    }

    private final String source;
    private final Path base;
    private final List<Entry> entries;

    private Ceiling(String source, Path base, List<Entry> entries) {
        this.source = Objects.requireNonNull(source, "source");
        this.base = base.toAbsolutePath();
        this.entries = List.copyOf(entries);
    }

    /** Returns a ceiling with these parts. */
    public static Ceiling of(String source, Path base, List<Entry> entries) {
        return new Ceiling(source, base, entries);
    }

    /** Returns the keys that a ceiling knows: those of a profile, and those that cap all sandboxes together. */
    public static List<String> keys() {
        return Stream.concat(PolicyOption.all().stream().map(PolicyOption::name), OWN_KEYS.stream())
                .toList();
    }

    /** Returns where it is written: a file's absolute path, or {@code configuration cage.ceiling}. */
    public String source() {
        return source;
    }

    /** Returns the folder at which its relative paths start. */
    public Path base() {
        return base;
    }

    /** Returns the entries in the order in which they are written. */
    public List<Entry> entries() {
        return entries;
    }

    @Override
    public String toString() {
        return Text.printable(source) + " " + entries;
    }
}
