package cage.api;

import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * One setting of a policy as text: a long option of {@code cage run}, and the key of the same name in a profile or a
 * configuration. Every face of cage reads and writes policies through this table.
 */
public final class PolicyOption {
    /** Applies a value; relative host paths start at {@code base}. */
    interface Setter {
        void set(SandboxPolicy.Builder policy, String value, Path base);
    }

    private final String name;
    private final String syntax;
    private final String description;
    private final boolean repeatable;
    private final Setter setter;
    private final Function<SandboxPolicy, List<String>> getter;

    PolicyOption(
            String name,
            String syntax,
            String description,
            boolean repeatable,
            Setter setter,
            Function<SandboxPolicy, List<String>> getter) {
        this.name = name;
        this.syntax = syntax;
        this.description = description;
        this.repeatable = repeatable;
        this.setter = setter;
        this.getter = getter;
    }

    /** Returns all options, in the order of the manual. */
    public static List<PolicyOption> all() {
        return PolicyOptions.ALL;
    }

    /** Returns the option of this name, given without dashes in front. */
    public static Optional<PolicyOption> named(String name) {
        return all().stream().filter(option -> option.name.equals(name)).findFirst();
    }

    /**
     * Returns the options in which a policy differs from the defaults, by name. Applying them to the defaults gives the
     * policy again, except for the tie, which is the caller's business, and for the values of variables: those stay
     * secret, and the names appear under {@code keep-env}.
     */
    public static Map<String, List<String>> describe(SandboxPolicy policy) {
        return policy.options();
    }

    static Map<String, List<String>> differences(SandboxPolicy policy) {
        Map<String, List<String>> options = new LinkedHashMap<>();
        for (PolicyOption option : all()) {
            List<String> values = option.getter.apply(policy);
            if (!values.equals(option.getter.apply(SandboxPolicy.defaults()))) {
                options.put(option.name, values);
            }
        }
        return Collections.unmodifiableMap(options);
    }

    /** Returns the name, such as {@code cpu-time}. */
    public String name() {
        return name;
    }

    /** Returns the form of the value, such as {@code SRC[:DEST]}; it is empty for a flag. */
    public String syntax() {
        return syntax;
    }

    /** Returns one sentence of help. */
    public String description() {
        return description;
    }

    /** Returns whether this is a flag, whose value is {@code true} or {@code false}. */
    public boolean flag() {
        return syntax.isEmpty();
    }

    /** Returns whether a further value adds to the earlier ones rather than replaces them. */
    public boolean repeatable() {
        return repeatable;
    }

    /**
     * Applies one value to a builder.
     *
     * @param base the absolute folder at which a relative host path starts
     * @throws IllegalArgumentException if the value is bad; the message starts with this option's name
     */
    public void apply(SandboxPolicy.Builder policy, String value, Path base) {
        try {
            setter.set(policy, value, base);
        } catch (IllegalArgumentException e) {
            String message = String.valueOf(e.getMessage());
            throw message.startsWith(name + " ") ? e : new IllegalArgumentException(name + ": " + message, e);
        }
    }

    @Override
    public String toString() {
        return name;
    }
}
