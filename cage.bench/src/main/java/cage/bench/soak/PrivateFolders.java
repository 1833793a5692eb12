package cage.bench.soak;

import cage.bench.support.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The folders that sandboxes have on disk under landlock. The script gives this JVM a place of its own for them. */
final class PrivateFolders {
    private PrivateFolders() {}

    /** Throws if no landlock sandbox has ever had its folder there, so that a wrong place cannot pass for a clean one. */
    static List<Path> all() throws IOException {
        if (!Processes.underLandlock()) {
            return List.of();
        }
        try (Stream<Path> folders =
                Files.list(Path.of(System.getProperty("cage.system.dir"), "cage-private-" + Processes.uid()))) {
            return folders.toList();
        }
    }
}
