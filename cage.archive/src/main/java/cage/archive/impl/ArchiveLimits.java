package cage.archive.impl;

import cage.api.Units;
import java.io.IOException;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** How much an archive may hold. */
record ArchiveLimits(long bytes, long entries) {
    static final String SIZE_PROPERTY = "cage.archive.max-size";
    static final String ENTRIES_PROPERTY = "cage.archive.max-entries";

    static ArchiveLimits from(UnaryOperator<@Nullable String> properties) throws IOException {
        return new ArchiveLimits(
                read(properties, SIZE_PROPERTY, "16G", Units::parseSize),
                read(properties, ENTRIES_PROPERTY, "500000", ArchiveLimits::parseCount));
    }

    void checkBytes(long size) throws IOException {
        // A sum that overflowed is negative.
        if (size > bytes || size < 0) {
            throw exceeded(Units.formatSize(bytes), SIZE_PROPERTY);
        }
    }

    void checkEntries(long count) throws IOException {
        if (count > entries) {
            throw exceeded(entries + " entries", ENTRIES_PROPERTY);
        }
    }

    private static IOException exceeded(String limit, String property) {
        return new IOException("it holds more than " + limit + "; the system property " + property + " sets the limit");
    }

    private static long read(
            UnaryOperator<@Nullable String> properties, String name, String fallback, ToLongFunction<String> parser)
            throws IOException {
        String value = properties.apply(name);
        try {
            return parser.applyAsLong(value == null ? fallback : value);
        } catch (IllegalArgumentException e) {
            throw new IOException("the system property " + name + ": " + e.getMessage(), e);
        }
    }

    private static long parseCount(String text) {
        if (!text.strip().matches("[1-9][0-9]{0,17}")) {
            throw new IllegalArgumentException("expected a positive whole number, not \"" + text + "\"");
        }
        return Long.parseLong(text.strip());
    }
}
