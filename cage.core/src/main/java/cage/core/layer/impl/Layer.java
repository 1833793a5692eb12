package cage.core.layer.impl;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserDefinedFileAttributeView;
import java.util.HashMap;
import java.util.Map;

/** One copy-on-write folder: the host's side, and the upper side in which overlayfs recorded the changes. */
final class Layer {
    private final Path source;
    private final Stat sourceAtStart;
    private final String target;
    private final Path folder;

    /** By inode, what the program left of each file and folder that had to be made readable. */
    private final Map<Long, Stat> unlocked = new HashMap<>();

    /** Makes {@code folder}, and in it the two that overlayfs needs. */
    Layer(Path source, String target, Path folder) throws IOException {
        this.source = source;
        this.sourceAtStart = Stat.of(source);
        this.target = target;
        this.folder = folder;
        Files.createDirectory(folder, LayerHome.PRIVATE);
        Files.createDirectory(folder.resolve("work"), LayerHome.PRIVATE);
        Stat.chmod(Files.createDirectory(upper()), sourceAtStart.mode() & 01777);
    }

    /** The host's folder, as a real path. */
    Path source() {
        return source;
    }

    Stat sourceAtStart() {
        return sourceAtStart;
    }

    /** Where the sandbox saw it. */
    String target() {
        return target;
    }

    Path folder() {
        return folder;
    }

    Path upper() {
        return folder.resolve("upper");
    }

    /** Makes a path of the upper side readable, and describes it as the program left it. */
    Stat unlock(Path path) throws IOException {
        Stat stat = Stat.of(path);
        int needed = stat.isFolder() ? Stat.OWNER_ALL : Stat.OWNER_READ;
        if ((stat.isFolder() || stat.isFile()) && !stat.allows(needed)) {
            unlocked.putIfAbsent(stat.inode(), stat);
            Stat.chmod(path, needed);
        }
        return unlocked.getOrDefault(stat.inode(), stat);
    }

    /** Whether a folder of the upper side hides the host's instead of merging with it. */
    static boolean isOpaque(Path folder) throws IOException {
        return hasMark(folder, "overlay.opaque");
    }

    /** Whether a file or folder of the upper side began as a copy of one of the host's. */
    static boolean isCopy(Path path) throws IOException {
        return hasMark(path, "overlay.origin");
    }

    /** Only the kernel can set these: overlayfs refuses or renames a program's attributes of the same names. */
    private static boolean hasMark(Path path, String name) throws IOException {
        return Files.getFileAttributeView(path, UserDefinedFileAttributeView.class)
                .list()
                .contains(name);
    }
}
