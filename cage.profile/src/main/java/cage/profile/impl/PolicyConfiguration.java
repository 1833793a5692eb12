package cage.profile.impl;

import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.profile.Profiles;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** What the properties of a factory configuration mean. */
record PolicyConfiguration(String name, SandboxPolicy policy) {
    private static final String NAME = "name";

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
        Map<String, Object> keys = new HashMap<>(properties);
        keys.remove(NAME);
        ConfigurationKeys.readInto(settings, keys, (key, text) -> {});
        return settings.build();
    }
}
