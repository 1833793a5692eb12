package cage.image.manifest.impl;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** How an image's maker wants it run. What is not stated is empty. */
public record RunDefaults(
        Map<String, String> env, String directory, String user, List<String> entrypoint, List<String> command) {
    public RunDefaults {
        env = Collections.unmodifiableMap(new LinkedHashMap<>(env));
        entrypoint = List.copyOf(entrypoint);
        command = List.copyOf(command);
    }
}
