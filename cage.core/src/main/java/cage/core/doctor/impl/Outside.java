package cage.core.doctor.impl;

import cage.api.HostPath;
import cage.core.host.SystemProperties;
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
        Path directory = BytePaths.real(HostPath.of(".").toPath().normalize());
        String home = SystemProperties.home();
        return new Outside(
                directory,
                BytePaths.real(BytePaths.of(BytePaths.ROOT, home.startsWith("/") ? home : "/nonexistent")),
                variables);
    }

    List<Path> searchPath(String variable) {
        return BytePaths.searchPath(variables.getOrDefault(variable, ""));
    }
}
