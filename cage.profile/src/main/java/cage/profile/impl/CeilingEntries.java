package cage.profile.impl;

import cage.api.Ceiling;
import cage.api.PolicyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.IntConsumer;
import java.util.function.Supplier;

/** Collects keys and values into a ceiling's entries. A launcher gives them their meaning. */
final class CeilingEntries implements KeySink {
    private final List<Ceiling.Entry> entries = new ArrayList<>();
    private final Supplier<OptionalInt> line;

    CeilingEntries(Supplier<OptionalInt> line) {
        this.line = line;
    }

    /** Returns the entries of a configuration. An emptied file of Karaf's leaves one with none. */
    static List<Ceiling.Entry> of(Map<String, ?> properties) {
        CeilingEntries read = new CeilingEntries(OptionalInt::empty);
        ConfigurationKeys.readInto(read, properties, CeilingEntries::requireOneValue);
        if (read.entries.isEmpty()) {
            throw new IllegalArgumentException("it is empty; set a key, such as network = none, or delete it");
        }
        return read.all();
    }

    List<Ceiling.Entry> all() {
        return List.copyOf(entries);
    }

    @Override
    public void set(String key, Object value) {
        requireKnown(key);
        String text = Keys.text(key, value);
        // An entry with no text stands for an empty list.
        if (text.isBlank()) {
            throw new IllegalArgumentException(key + " has no value; give it one, or write [] for an empty list");
        }
        entries.add(Ceiling.Entry.of(key, text, line.get()));
    }

    @Override
    public void setAll(String key, List<?> values, IntConsumer before) {
        requireKnown(key);
        if (values.isEmpty()) {
            entries.add(Ceiling.Entry.of(key, "", line.get()));
        }
        for (int i = 0; i < values.size(); i++) {
            before.accept(i);
            set(key, values.get(i));
        }
    }

    @Override
    public void setPair(PairTable table, String name, Object value) {
        set(table.key, table.pair(name, value));
    }

    @Override
    public boolean isStray(PairTable table, String name, Object value) {
        return Keys.OF_CEILING.resemble(name)
                || (table == PairTable.ENV
                        && Settings.LIKE_AN_OPTION.matcher(name).matches());
    }

    /** A comma may be part of a path, and a guess either way would grant or deny something else than was meant. */
    private static void requireOneValue(String key, String text) {
        requireKnown(key);
        boolean hasCommas = PolicyOption.named(key)
                .filter(option -> option.syntax().contains("[,"))
                .isPresent();
        if (text.contains(",") && !hasCommas) {
            throw new IllegalArgumentException(
                    key + " has a comma; write a list as [\"one\", \"two\"], and one value with a comma as [\"a,b\"]");
        }
    }

    private static void requireKnown(String key) {
        if (!Keys.OF_CEILING.names().contains(key)) {
            throw Keys.OF_CEILING.unknown(key);
        }
    }
}
