package cage.itest.packaging;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The files of the distribution. */
public final class Shipped {
    static final Path FOLDER = Path.of("../cage.cli/target/cage");

    private Shipped() {}

    static List<Path> jars() throws IOException {
        try (Stream<Path> files = Files.walk(FOLDER)) {
            return files.filter(file -> file.toString().endsWith(".jar")).toList();
        }
    }

    /** The jars of cage's own modules. */
    public static List<Path> modules() throws IOException {
        return jars().stream().filter(jar -> artifact(jar).startsWith("cage.")).toList();
    }

    /** A jar's name without its version. */
    static String artifact(Path jar) {
        return jar.getFileName().toString().replaceFirst("(-\\d.*)?\\.jar$", "");
    }
}
