package cage.profile.impl;

import java.util.List;
import java.util.function.IntConsumer;

/**
 * Takes typed keys and values, as TOML and Configuration Admin both have them. Each refusal is an
 * {@link IllegalArgumentException} that names the key.
 */
interface KeySink {
    void set(String key, Object value);

    /** Sets a key to a list, and tells {@code before} the index of each value that it takes on its own. */
    void setAll(String key, List<?> values, IntConsumer before);

    /** Sets one variable or label. */
    void setPair(PairTable table, String name, Object value);

    /** Returns whether a name in a table was probably meant as a key. */
    boolean isStray(PairTable table, String name, Object value);

    /** Checks that the keys so far fit together. */
    default void check() {}
}
