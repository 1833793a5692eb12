package cage.core.cow.history.impl;

import cage.core.cow.store.impl.Disk;
import cage.core.cow.store.impl.StoredLines;
import cage.core.cow.store.impl.StoredPaths;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/**
 * What a {@link Replay} left in the upper folders that is no change. An overlay cannot be told to show the host's file
 * again, so it got a copy. While that stays as it was, the state has nothing there, and it is removed once no sandbox
 * runs. The file has a line {@code KEY INODE CHANGED} for each, and for each folder that was written in.
 */
final class Copies {
    private static final String FILE = "copies";

    private Copies() {}

    static boolean areIn(Path workspace) {
        return Files.exists(workspace.resolve(FILE));
    }

    static Map<Path, Node.Stamp> read(Path workspace) throws IOException {
        Map<Path, Node.Stamp> copies = new HashMap<>();
        if (areIn(workspace)) {
            StoredLines.read(
                    workspace.resolve(FILE),
                    words -> copies.put(
                            StoredPaths.relative(words[0]),
                            new Node.Stamp(Long.parseLong(words[1]), Instant.parse(words[2]))));
        }
        return copies;
    }

    static void write(Path workspace, Map<Path, Node.Stamp> copies) throws IOException {
        StoredLines.write(workspace.resolve(FILE), out -> {
            for (Map.Entry<Path, Node.Stamp> copy : copies.entrySet()) {
                Node.Stamp stamp = copy.getValue();
                out.write(StoredPaths.write(copy.getKey()) + " " + stamp.inode() + " " + stamp.changed() + "\n");
            }
        });
    }

    static void delete(Path workspace) throws IOException {
        if (Files.deleteIfExists(workspace.resolve(FILE))) {
            Disk.force(workspace);
        }
    }
}
