package cage.gateway.impl;

import cage.core.spi.AddressRange;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** The addresses that a sandbox's names have been given. Programs remember them, so none is ever given again. */
final class NameTable {
    static final int MOST_NAMES = 1024;

    private final int first;
    private final List<String> names;
    private final Map<String, Integer> addresses = new HashMap<>();

    /** Starts with what {@link #names} of another gave. */
    NameTable(AddressRange range, List<String> known) {
        first = range.nameServer() + 1;
        names = new ArrayList<>();
        known.forEach(this::addressOf);
    }

    /** Returns empty for a new name once the table is full. */
    OptionalInt addressOf(String name) {
        Integer known = addresses.get(name);
        if (known == null && names.size() < MOST_NAMES) {
            known = first + names.size();
            addresses.put(name, known);
            names.add(name);
        }
        return known == null ? OptionalInt.empty() : OptionalInt.of(known);
    }

    Optional<String> nameAt(int address) {
        int index = address - first;
        return index >= 0 && index < names.size() ? Optional.of(names.get(index)) : Optional.empty();
    }

    /** Returns them in the order of their addresses. */
    List<String> names() {
        return List.copyOf(names);
    }
}
