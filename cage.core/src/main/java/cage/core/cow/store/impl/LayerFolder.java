package cage.core.cow.store.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import cage.api.OutputFiles;
import cage.api.Text;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The folder of one sandbox's layers, called {@code layer-*} or, once they are kept, {@code kept-NAME}. The JVM and the
 * init each hold a shared {@link FolderLock}, so whoever gets an exclusive one on a {@code layer-*} has found a leftover.
 */
public final class LayerFolder {
    /** The folder of a workspace's checkpoints. */
    public static final String CHECKPOINTS = "checkpoints";

    private static final Logger LOG = LoggerFactory.getLogger(LayerFolder.class);
    private static final String KEPT = "kept-";
    private static final Pattern PASSING = Pattern.compile("layer-[-0-9a-f]+");
    private static final int ATTEMPTS = 20;
    private static final int LONGEST_NAME = 64;

    private final Closeable lock;
    private final @Nullable Windows windows;
    private volatile Path path;

    private LayerFolder(Path path, Closeable lock, @Nullable Windows windows) {
        this.path = path;
        this.lock = lock;
        this.windows = windows;
    }

    /** Removes the leftovers in {@code home}, then makes and locks a new folder there. */
    public static LayerFolder create(Path home) throws IOException {
        Folders.eachChild(home, LayerFolder::removeIfLeftOver);
        // Until it is locked, another launch can take a new folder for a leftover. Then start again.
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            Path path = Files.createDirectory(home.resolve(passingName()), LayerHome.PRIVATE);
            FolderLock lock = FolderLock.tryLock(path, true);
            if (lock != null) {
                return new LayerFolder(path, lock, null);
            }
        }
        throw new IOException("other processes keep removing new folders in " + home);
    }

    /** Locks a kept folder. Returns null if someone else has. */
    public static @Nullable LayerFolder claim(Path path) throws IOException {
        FolderLock lock = FolderLock.tryLock(path, false);
        return lock == null ? null : new LayerFolder(path, lock, null);
    }

    /** Locks a kept folder so that only an init can too. Returns null if someone has claimed it. */
    public static @Nullable LayerFolder share(Path path) throws IOException {
        FolderLock lock = FolderLock.tryLock(path, true);
        return lock == null ? null : new LayerFolder(path, lock, null);
    }

    /** Names a kept folder without a lock, for a caller who reads no more than names there. */
    public static LayerFolder at(Path path) {
        return new LayerFolder(path, () -> {}, null);
    }

    /** Enters a workspace in which a sandbox runs. Returns null if it shows no windows. */
    public static @Nullable LayerFolder watch(Path path) throws IOException {
        Windows windows = Windows.open(path, true);
        return windows == null ? null : new LayerFolder(path, windows, windows);
    }

    /**
     * Takes the lock that callers of a workspace hold in turn, whether a sandbox runs there or not. Returns null if
     * another has it.
     */
    public static @Nullable Closeable tryTurn(Path path) throws IOException {
        Path turn = path.resolve("turn");
        if (!Files.isDirectory(turn)) {
            try {
                Files.createDirectory(turn, LayerHome.PRIVATE);
            } catch (FileAlreadyExistsException | NoSuchFileException madeOrGone) {
                return null;
            }
        }
        return FolderLock.tryLock(turn, false);
    }

    /** Returns this user's kept folders by name. */
    public static Map<String, Path> allKept() throws IOException {
        Map<String, Path> kept = new TreeMap<>();
        for (Path home : LayerHome.all()) {
            Folders.eachChild(home, child -> keptName(child).ifPresent(name -> kept.putIfAbsent(name, child)));
        }
        return kept;
    }

    public Path path() {
        return path;
    }

    /** Returns the windows of the sandbox that runs there. */
    public Optional<Windows> windows() {
        return Optional.ofNullable(windows);
    }

    /** Returns the same folder by a path on which the layers can be read safely. */
    Path safePath() {
        return windows == null ? path : windows.folder();
    }

    /** Returns the name under which it is kept, if it is. */
    public Optional<String> keptName() {
        return keptName(path);
    }

    /** Removes the layers from a number on. No sandbox may be running. */
    public void dropLayers(int first) throws IOException {
        int end = first;
        while (Files.exists(path.resolve(Integer.toString(end)))) {
            end++;
        }
        // From the last, so that a later call finds what an interrupted one has left.
        while (end > first) {
            OutputFiles.delete(path.resolve(Integer.toString(--end)));
        }
    }

    /** Keeps it under the first of {@code name}, {@code name.2} and so on that is free, and returns that. */
    public String keep(String name) throws IOException {
        Set<String> taken = allKept().keySet();
        for (int number = 1; ; number++) {
            String suffix = number == 1 ? "" : "." + number;
            String candidate = name.substring(0, Math.min(name.length(), LONGEST_NAME - suffix.length())) + suffix;
            if (!taken.contains(candidate) && keepAs(candidate)) {
                return candidate;
            }
        }
    }

    /** Returns false if the name is taken in its own home. */
    public boolean keepAs(String name) throws IOException {
        if (!renameIfFree(KEPT + name)) {
            return false;
        }
        // The folders above may be as new as this one.
        Disk.sync(Stream.iterate(path, Objects::nonNull, Path::getParent)
                .takeWhile(folder -> folder.equals(path) || Files.isWritable(folder))
                .filter(Files::isReadable)
                .toList());
        return true;
    }

    /** Takes it out of the store in one step, so that no half-removed set is ever found there. */
    public void stopKeeping() throws IOException {
        if (keptName().isPresent()) {
            path = Files.move(path, path.resolveSibling(passingName()), ATOMIC_MOVE);
            Disk.sync(List.of(HostFolder.parentOf(path)));
        }
    }

    /** Lets go, and removes it unless it is kept. What cannot be removed now is left for a later {@link #create}. */
    public void close() throws IOException {
        try (lock) {
            if (keptName().isEmpty()) {
                remove(path);
            }
        }
    }

    /** Leaves the folder for a later {@link #create} to remove, once no sandbox uses it. */
    public void abandon() {
        try {
            lock.close();
        } catch (IOException e) {
            LOG.debug("{} stays until this JVM has ended", path, e);
        }
    }

    /** A kept folder is never empty, so the kernel refuses to replace one. */
    private boolean renameIfFree(String name) throws IOException {
        Path target = path.resolveSibling(name);
        try {
            path = Files.move(path, target, ATOMIC_MOVE);
            return true;
        } catch (FileSystemException e) {
            if (Files.exists(target, NOFOLLOW_LINKS)) {
                return false;
            }
            throw e;
        }
    }

    private static Optional<String> keptName(Path folder) {
        String name = Text.fileName(folder);
        return name.startsWith(KEPT) ? Optional.of(name.substring(KEPT.length())) : Optional.empty();
    }

    private static String passingName() {
        return "layer-" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    }

    private static void removeIfLeftOver(Path path) {
        if (!PASSING.matcher(Text.fileName(path)).matches()) {
            return;
        }
        try (FolderLock lock = FolderLock.tryLock(path, false)) {
            if (lock != null) {
                remove(path);
            }
        } catch (IOException e) {
            LOG.debug("could not remove the leftover {}", path, e);
        }
    }

    /** The lock goes last, so that it guards the removal. */
    private static void remove(Path path) throws IOException {
        Folders.eachChild(path, child -> {
            if (!child.endsWith(FolderLock.FILE)) {
                if (Files.isDirectory(child)) {
                    Layer.removeStaging(child);
                }
                OutputFiles.delete(child);
            }
        });
        OutputFiles.delete(path);
    }
}
