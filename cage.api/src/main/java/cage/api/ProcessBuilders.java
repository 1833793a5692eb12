package cage.api;

import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Reads a {@link ProcessBuilder}, for {@link Command#from}. */
final class ProcessBuilders {
    private ProcessBuilders() {}

    static Redirect convert(ProcessBuilder.Redirect redirect) {
        if (redirect.equals(ProcessBuilder.Redirect.DISCARD)) {
            return Redirect.discard();
        }
        return switch (redirect.type()) {
            case PIPE -> Redirect.pipe();
            case INHERIT -> Redirect.inherit();
            case READ -> Redirect.from(redirect.file().getPath());
            case WRITE -> Redirect.to(redirect.file().getPath());
            case APPEND -> Redirect.appendTo(redirect.file().getPath());
        };
    }

    /**
     * Returns the variables that the caller put into the builder's copy of the JVM's environment.
     *
     * <p>Whether {@code put("LANG", "C")} counts must not depend on the JVM's own {@code LANG}. An entry that was left
     * alone has the very strings that the JVM read at its start, so one with another string was put there. On a JDK
     * that copies those strings, only a different value tells.
     */
    static Map<String, String> variablesSet(ProcessBuilder builder) {
        Set<String> inherited = inheritedStrings();
        boolean sharesStrings = inherited.containsAll(inheritedStrings());
        // Not System.getenv(name), which misses a name that the locale could not decode.
        Map<String, String> own = sharesStrings ? Map.of() : new HashMap<>(System.getenv());
        Map<String, String> set = new TreeMap<>();
        builder.environment().forEach((name, value) -> {
            boolean untouched =
                    sharesStrings ? inherited.contains(name) && inherited.contains(value) : value.equals(own.get(name));
            if (!untouched) {
                set.put(name, value);
            }
        });
        return set;
    }

    private static Set<String> inheritedStrings() {
        Set<String> strings = Collections.newSetFromMap(new IdentityHashMap<>());
        new ProcessBuilder().environment().forEach((name, value) -> Collections.addAll(strings, name, value));
        return strings;
    }
}
