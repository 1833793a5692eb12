package cage.profile.impl;

import cage.api.Text;
import java.util.Arrays;
import java.util.Optional;

/** The keys whose values are pairs, which can also be written as {@code [env]} and as {@code env.NAME}. */
enum PairTable {
    ENV("env", "variable"),
    LABEL("label", "label");

    final String key;
    final String member;

    PairTable(String key, String member) {
        this.key = key;
        this.member = member;
    }

    static Optional<PairTable> named(String key) {
        return Arrays.stream(values()).filter(table -> table.key.equals(key)).findFirst();
    }

    /** Returns {@code NAME=VALUE}. */
    String pair(String name, Object value) {
        if (name.contains("=")) {
            throw new IllegalArgumentException("the name of a " + member + " cannot contain =");
        }
        return name + "=" + text(name, value);
    }

    String text(String name, Object value) {
        return Keys.text("the " + member + " " + Text.printable(Keys.shortened(name)), value);
    }
}
