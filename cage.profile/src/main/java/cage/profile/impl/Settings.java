package cage.profile.impl;

import cage.api.PolicyOption;
import cage.api.SandboxPolicy;
import cage.api.Text;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Collects typed keys and values, as TOML and Configuration Admin both have them, into a policy. Each refusal is an
 * {@link IllegalArgumentException} that names the key.
 */
final class Settings {
    static final String ENV = "env";

    private static final String NETWORK = "network";
    private static final int SHOWN_CHARS = 64;

    private final SandboxPolicy.Builder policy = SandboxPolicy.builder();
    private final Path base;

    /** Keys have no order, so the mode is applied last, where it is seen to contradict a rule and cannot drop one. */
    private @Nullable String mode;

    Settings(Path base) {
        this.base = base;
    }

    void set(String key, Object value) {
        if (key.equals(NETWORK)) {
            mode = text(key, value);
        } else {
            option(key).apply(policy, text(key, value), base);
        }
    }

    /** Sets a key to a list, and tells {@code before} the index of each value that it applies on its own. */
    void setAll(String key, List<?> values, IntConsumer before) {
        PolicyOption option = option(key);
        if (option.repeatable()) {
            for (int i = 0; i < values.size(); i++) {
                before.accept(i);
                option.apply(policy, text(key, values.get(i)), base);
            }
        } else if (option.syntax().contains("[,")) {
            set(key, values.stream().map(value -> text(key, value)).collect(Collectors.joining(",")));
        } else {
            throw new IllegalArgumentException(key + " takes one value, not a list");
        }
    }

    void setVariable(String name, Object value) {
        policy.env(name, text("the variable " + Text.printable(shortened(name)), value));
    }

    SandboxPolicy build() {
        SandboxPolicy ruled = policy.build();
        if (mode == null) {
            return ruled;
        }
        SandboxPolicy.Builder builder = ruled.toBuilder();
        option(NETWORK).apply(builder, mode, base);
        SandboxPolicy built = builder.build();
        if (ruled.network().isFiltered() && !built.network().isFiltered()) {
            throw new IllegalArgumentException("network is " + built.network().mode()
                    + ", but other keys are those of a filtered network; remove them, or set network to filtered");
        }
        return built;
    }

    /** A fraction or a date is refused, because its spelling is lost: 1.10 would become 1.1. */
    private static String text(String what, Object value) {
        if (value instanceof String || value instanceof Boolean || value instanceof Long || value instanceof Integer) {
            return value.toString();
        }
        throw new IllegalArgumentException(what + " takes text in quotes, a whole number, true or false");
    }

    private static PolicyOption option(String key) {
        return PolicyOption.named(key).orElseThrow(() -> unknown(shortened(key)));
    }

    private static IllegalArgumentException unknown(String key) {
        String typed = key.toLowerCase(Locale.ROOT);
        Comparator<String> nearness = Comparator.<String>comparingInt(known -> kinship(typed, known))
                .thenComparingInt(known -> distance(typed, known));
        String nearest = Collections.min(
                PolicyOption.all().stream().map(PolicyOption::name).toList(), nearness);
        return new IllegalArgumentException(
                "unknown key \"" + Text.printable(key) + "\"; the nearest known key is \"" + nearest + "\"");
    }

    /** A slip of the hand comes first, then a key that is part of the other, as with mem or max-memory. */
    private static int kinship(String typed, String known) {
        if (distance(typed, known) <= typed.length() / 4) {
            return 0;
        }
        boolean overlaps = typed.contains(known) || known.contains(typed);
        return overlaps && Math.min(typed.length(), known.length()) > 2 ? 1 : 2;
    }

    /** The number of characters to insert, remove or replace to turn one text into the other. */
    private static int distance(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < to.length(); j++) {
                int replaced = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replaced, Math.min(row[j], row[j + 1]) + 1);
            }
        }
        return row[to.length()];
    }

    private static String shortened(String name) {
        return name.length() > SHOWN_CHARS ? name.substring(0, SHOWN_CHARS) + "..." : name;
    }
}
