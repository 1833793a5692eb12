package cage.profile.impl;

import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.profile.Profiles;
import java.lang.reflect.Array;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** What the properties of a factory configuration mean. */
record PolicyConfiguration(String name, SandboxPolicy policy) {
    private static final String NAME = "name";
    private static final String VARIABLE = Settings.ENV + ".";

    /** What containers and their tools add to a configuration. Any other unknown key is an error. */
    private static final Pattern FOREIGN =
            Pattern.compile("(service\\.|component\\.|osgi\\.|felix\\.|org\\.apache\\.|[.:_]).*");

    static PolicyConfiguration of(Map<String, Object> properties) {
        String pid = String.valueOf(properties.get("service.pid"));
        try {
            return new PolicyConfiguration(name(pid, properties), policy(properties));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("configuration " + Text.printable(pid) + ": " + e.getMessage(), e);
        }
    }

    private static String name(String pid, Map<String, Object> properties) {
        int tilde = pid.indexOf('~');
        String name = properties
                .getOrDefault(NAME, tilde < 0 ? "" : pid.substring(tilde + 1))
                .toString()
                .strip();
        if (name.isEmpty()) {
            throw new IllegalArgumentException(
                    "it has no name; set the key name, or use the PID " + Profiles.FACTORY_PID + "~NAME");
        }
        return name;
    }

    private static SandboxPolicy policy(Map<String, Object> properties) {
        Settings settings = new Settings(Path.of("").toAbsolutePath());
        new TreeMap<>(properties).forEach((key, value) -> {
            if (key.equals(NAME) || FOREIGN.matcher(key).matches()) {
                return;
            }
            if (key.startsWith(VARIABLE)) {
                settings.setVariable(key.substring(VARIABLE.length()), value);
            } else if (value instanceof Collection<?> values) {
                settings.setAll(key, List.copyOf(values), index -> {});
            } else if (value.getClass().isArray()) {
                settings.setAll(key, elements(value), index -> {});
            } else if (value instanceof String text && !key.equals(Settings.ENV)) {
                // A properties file keeps the spaces at the end of a line, which would become part of a path.
                settings.set(key, text.strip());
            } else {
                settings.set(key, value);
            }
        });
        return settings.build();
    }

    private static List<Object> elements(Object array) {
        return IntStream.range(0, Array.getLength(array))
                .mapToObj(index -> Array.get(array, index))
                .toList();
    }
}
