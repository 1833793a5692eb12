package cage.core.cow.history.impl;

import cage.core.cow.store.impl.Disk;
import cage.core.cow.store.impl.HostFolder;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Puts files of the upper folders on disk. Only then does a stamp vouch for a file's content: after a loss of power, and
 * against a program that has it mapped, whose next write sets the time only on a page that is clean.
 */
final class Flush {
    private static final int OPEN_AT_ONCE = 128;

    interface Reader {
        void read(Path key, FileChannel file) throws IOException;
    }

    private Flush() {}

    /** Syncs regular files, and shows each to a reader afterwards. It passes over those that have just gone. */
    static void files(Grounds grounds, List<Path> keys, Reader reader) throws IOException {
        for (int first = 0; first < keys.size(); first += OPEN_AT_ONCE) {
            Map<Path, FileChannel> open = new LinkedHashMap<>();
            try {
                for (Path key : keys.subList(first, Math.min(first + OPEN_AT_ONCE, keys.size()))) {
                    try {
                        open.put(key, grounds.layerOf(key).open(Grounds.pathOf(key)));
                    } catch (IOException e) {
                        grounds.layerOf(key).excuse(e, Grounds.pathOf(key));
                    }
                }
                Disk.sync(open.values(), file -> file.force(true));
                for (Map.Entry<Path, FileChannel> file : open.entrySet()) {
                    reader.read(file.getKey(), file.getValue());
                }
            } finally {
                for (FileChannel file : open.values()) {
                    file.close();
                }
            }
        }
    }

    /** Syncs the folders that have gained or lost an entry since an earlier state. */
    static void folders(Grounds grounds, Scan scan, Map<Path, Node> earlier) throws IOException {
        Set<Path> keys = Stream.concat(earlier.keySet().stream(), scan.state.keySet().stream())
                .filter(key -> !Objects.equals(earlier.get(key), scan.state.get(key)))
                .map(HostFolder::parentOf)
                .filter(key -> Node.isFolder(scan.state.get(key)))
                .collect(Collectors.toSet());
        Disk.sync(keys, key -> {
            try {
                Disk.force(grounds.inUpper(key).resolve(HostFolder.HERE));
            } catch (IOException e) {
                grounds.layerOf(key).excuse(e, Grounds.pathOf(key));
            }
        });
    }
}
