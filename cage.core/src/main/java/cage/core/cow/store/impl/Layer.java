package cage.core.cow.store.impl;

import cage.api.OutputFiles;
import cage.api.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserDefinedFileAttributeView;
import java.util.HashMap;
import java.util.Map;

/** One copy-on-write folder: the host's side, and the upper side in which overlayfs recorded the changes. */
public final class Layer {
    /**
     * The host's folder at the start.
     *
     * @param source its real path
     * @param target where the sandbox saw it
     */
    public record Base(Path source, String target, long inode, int mode) {}

    private static final String STAGING = "staging";

    private final LayerFolder owner;
    private final int number;
    private final Base base;

    /** By inode, what the program left of each file and folder that had to be made readable. */
    private final Map<Long, Stat> unlocked = new HashMap<>();

    public Layer(LayerFolder owner, int number, Base base) {
        this.owner = owner;
        this.number = number;
        this.base = base;
    }

    /** Makes the layer's folder, and in it the two that overlayfs needs. */
    public void create() throws IOException {
        Files.createDirectory(folder(), LayerHome.PRIVATE);
        Files.createDirectory(folder().resolve("work"), LayerHome.PRIVATE);
        Stat.chmod(Files.createDirectory(upper()), base.mode() & 01777);
    }

    public int number() {
        return number;
    }

    public Base base() {
        return base;
    }

    public Path source() {
        return base.source();
    }

    public String target() {
        return base.target();
    }

    /** It moves when the changes are kept. */
    public Path folder() {
        return owner.path().resolve(Integer.toString(number));
    }

    public Path upper() {
        return folder().resolve("upper");
    }

    /** Returns the folder in which changes are built before they are applied. It can be a link to another mount. */
    public Path staging() {
        return folder().resolve(STAGING);
    }

    /** Removes the staging folder of the layer in this folder, wherever it is. */
    public static void removeStaging(Path layerFolder) throws IOException {
        Path beside = layerFolder.resolve(STAGING);
        if (Files.isSymbolicLink(beside)) {
            OutputFiles.delete(Files.readSymbolicLink(beside));
        }
        OutputFiles.delete(beside);
    }

    /** Returns what the sandbox called a path that is relative to the folder. */
    public String nameOf(Path path) {
        return path.equals(HostFolder.TOP) ? target() : target() + "/" + Text.path(path);
    }

    /** Makes a path of the upper side readable, and describes it as the program left it. */
    public Stat unlock(Path path) throws IOException {
        Stat stat = Stat.of(path);
        int needed = stat.isFolder() ? Stat.OWNER_ALL : Stat.OWNER_READ;
        if ((stat.isFolder() || stat.isFile()) && !stat.allows(needed)) {
            unlocked.putIfAbsent(stat.inode(), stat);
            Stat.chmod(path, stat.permissions() | needed);
        }
        return unlocked.getOrDefault(stat.inode(), stat);
    }

    /** Whether a folder of the upper side hides the host's instead of merging with it. */
    public static boolean isOpaque(Path folder) throws IOException {
        return hasMark(folder, "overlay.opaque");
    }

    /** Whether a folder of the upper side began as a copy of one of the host's. */
    public static boolean isCopy(Path path) throws IOException {
        return hasMark(path, "overlay.origin");
    }

    /** Only the kernel can set these: overlayfs refuses or renames a program's attributes of the same names. */
    private static boolean hasMark(Path path, String name) throws IOException {
        return Files.getFileAttributeView(path, UserDefinedFileAttributeView.class)
                .list()
                .contains(name);
    }
}
