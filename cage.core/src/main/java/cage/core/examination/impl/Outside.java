package cage.core.examination.impl;

import cage.api.HostPath;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * What the command would have had outside its sandbox.
 *
 * @param directory the caller's working directory, without links
 * @param home the caller's home, without links
 */
record Outside(Path directory, Path home, Map<String, String> variables) {
    static Outside current() {
        Map<String, String> variables = System.getenv();
        Path directory = Places.real(HostPath.of(".").toPath().normalize());
        String home = variables.getOrDefault("HOME", System.getProperty("user.home", ""));
        return new Outside(
                directory,
                Places.real(Places.of(Places.ROOT, home.startsWith("/") ? home : "/nonexistent")),
                variables);
    }

    List<Path> searchPath(String variable) {
        return Places.searchPath(variables.getOrDefault(variable, ""));
    }
}
