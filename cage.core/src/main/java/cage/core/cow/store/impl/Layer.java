package cage.core.cow.store.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.OutputFiles;
import cage.api.SandboxException;
import cage.api.Text;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.UserDefinedFileAttributeView;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One copy-on-write folder or part of a root: the host's side, and the upper side in which overlayfs recorded the changes. */
public final class Layer {
    /**
     * The host's folder at the start.
     *
     * @param source its real path
     * @param target where the sandbox saw it
     */
    public record Base(Path source, String target, long inode, int mode) {}

    private static final String STAGING = "staging";
    private static final String WHITEOUT = "whiteout-";
    private static final String OPAQUE = "overlay.opaque";
    private static final String ORIGIN = "overlay.origin";

    private final LayerFolder owner;
    private final int number;
    private final Base base;
    private final boolean ofRoot;

    private final Latches latches = new Latches(this::upper, "latches");

    public Layer(LayerFolder owner, int number, Base base, boolean ofRoot) {
        this.owner = owner;
        this.number = number;
        this.base = base;
        this.ofRoot = ofRoot;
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

    /** Whether it lies on a root. Its changes are then neither listed nor applied. */
    public boolean isOfRoot() {
        return ofRoot;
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
        return owner.safePath().resolve(Integer.toString(number));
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

    public Latches latches() {
        return latches;
    }

    /** Makes a path of the upper side readable, and describes it as the program left it. Its folder must be so. */
    public Stat unlock(Path path) throws IOException {
        Stat stat = Stat.of(upper().resolve(path));
        return stat.isFolder() || stat.isFile()
                ? latches.open(path, stat, Stat.OWNER_READ | (stat.isFolder() ? Stat.OWNER_EXECUTE : 0))
                : stat;
    }

    /** Opens a regular file of the upper side that was found some time ago. It follows no link. */
    public FileChannel openAgain(Path path) throws IOException {
        Stat stat = unlock(HostFolder.TOP);
        int depth = 0;
        while (stat.isFolder() && depth < path.getNameCount()) {
            stat = unlock(path.subpath(0, ++depth));
        }
        if (!stat.isFile() || depth < path.getNameCount()) {
            throw new NoSuchFileException(Text.printable(nameOf(path)), null, "no longer a regular file");
        }
        return open(path);
    }

    /** Opens a regular file of the upper side that was just unlocked. */
    public FileChannel open(Path path) throws IOException {
        return patiently(() -> FileChannel.open(upper().resolve(path), NOFOLLOW_LINKS));
    }

    /** Makes a call that opens a file of the sandbox's. */
    public <T> T patiently(Patience.Call<T> call) throws IOException {
        Optional<Windows> windows = owner.windows();
        return windows.isPresent() ? windows.get().patience().await(call) : call.make();
    }

    /** Throws a failure to read a path of the upper side, unless a running program has just changed what leads there. */
    public void excuse(IOException failure, Path path) throws IOException {
        Windows windows = owner.windows().orElse(null);
        Failures.checkInterrupt();
        if (windows == null || failure instanceof SandboxException || path.equals(HostFolder.TOP)) {
            throw failure;
        }
        FileChannel.open(folder()).close(); // which fails too if no descriptor is free
        for (int depth = 1; depth <= path.getNameCount(); depth++) {
            if (!isOlder(upper().resolve(path.subpath(0, depth)), windows.opened())) {
                return;
            }
        }
        throw failure;
    }

    private static boolean isOlder(Path path, Instant moment) {
        try {
            return !Stat.of(path).changedAfter(moment);
        } catch (IOException gone) {
            return false;
        }
    }

    /** Whether a folder of the upper side hides the host's instead of merging with it. */
    public static boolean isOpaque(Path folder) throws IOException {
        return marksOf(folder).list().contains(OPAQUE);
    }

    /** Whether a folder of the upper side began as a copy of one of the host's. */
    public static boolean isCopy(Path folder) throws IOException {
        return marksOf(folder).list().contains(ORIGIN);
    }

    /**
     * Whether a folder was made to lead to a hidden or protected path that the host lacks. The init marks those with a
     * sticky bit, which means nothing where only the owner can write.
     */
    public static boolean isPlaceholder(@Nullable Stat stat) {
        return stat != null && stat.isFolder() && (stat.mode() & 01022) == 01000;
    }

    /** Makes an opaque folder of the upper side merge with the host's. No sandbox may be running. */
    public static void merge(Path folder) throws IOException {
        marksOf(folder).delete(OPAQUE);
    }

    /** Makes what hides the host's file at a path, as a link to one that an init has left. No sandbox may be running. */
    public void whiteOut(Path path) throws IOException {
        for (int spare = 0; ; spare++) {
            try {
                Files.createLink(upper().resolve(path), owner.path().resolve(WHITEOUT + spare));
                return;
            } catch (FileSystemException tooManyLinks) {
                if (Files.notExists(owner.path().resolve(WHITEOUT + (spare + 1)))) {
                    throw tooManyLinks;
                }
            }
        }
    }

    /** No program can set these: overlayfs refuses or renames its attributes of the same names. */
    private static UserDefinedFileAttributeView marksOf(Path folder) {
        return Files.getFileAttributeView(folder.resolve(HostFolder.HERE), UserDefinedFileAttributeView.class);
    }
}
