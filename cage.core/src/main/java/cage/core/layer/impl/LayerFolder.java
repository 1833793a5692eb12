package cage.core.layer.impl;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import cage.api.OutputFiles;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The folder of one sandbox's layers. The JVM and the init each hold a shared lock on its file {@code lock}, so whoever
 * gets an exclusive one has found a leftover.
 *
 * <p>A process loses its lock when it closes any descriptor of the file, so a JVM must not try the lock of a folder that
 * it still owns. The folder's name says which JVM made it, even to a copy of this class in another class loader.
 */
final class LayerFolder {
    private static final Logger LOG = LoggerFactory.getLogger(LayerFolder.class);
    private static final String LOCK = "lock";
    private static final String ABANDONED = "abandoned";
    private static final int ATTEMPTS = 20;
    private static final Pattern NAME = Pattern.compile("layer-\\d+-\\d+-[0-9a-f]+");
    private static final String THIS_JVM = "layer-" + ProcessHandle.current().pid() + "-"
            + ProcessHandle.current()
                    .info()
                    .startInstant()
                    .orElse(Instant.EPOCH)
                    .toEpochMilli() + "-";

    /** Shows which folders were collected without having been closed. */
    private static final Map<Path, WeakReference<LayerFolder>> OWNED = new ConcurrentHashMap<>();

    private final Path path;
    private final FileChannel lock;

    private LayerFolder(Path path, FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    /** Removes the leftovers in {@code home}, then makes and locks a new folder there. */
    static LayerFolder create(Path home) throws IOException {
        Folders.eachChild(home, LayerFolder::removeIfLeftOver);
        // Until it is locked, another JVM can take a new folder for a leftover. Then start again.
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            Path path = home.resolve(
                    THIS_JVM + Long.toHexString(ThreadLocalRandom.current().nextLong()));
            Files.createDirectory(path, LayerHome.PRIVATE);
            try {
                FileChannel lock = FileChannel.open(path.resolve(LOCK), CREATE_NEW, READ, WRITE);
                if (lock.tryLock(0, Long.MAX_VALUE, true) != null && Files.exists(path.resolve(LOCK))) {
                    LayerFolder folder = new LayerFolder(path, lock);
                    OWNED.put(path, new WeakReference<>(folder));
                    return folder;
                }
                lock.close();
            } catch (NoSuchFileException | FileAlreadyExistsException taken) {
                LOG.debug("another process took {} for a leftover", path, taken);
            }
        }
        throw new IOException("other processes keep removing new folders in " + home);
    }

    Path path() {
        return path;
    }

    /** Removes the folder. What cannot be removed now is left for a later {@link #create}. */
    void remove() throws IOException {
        try {
            remove(path);
            OWNED.remove(path);
            lock.close();
        } catch (IOException e) {
            abandon();
            throw e;
        }
    }

    /** Leaves the folder for a later {@link #create} to remove, once no sandbox uses it. */
    void abandon() {
        OWNED.remove(path);
        try {
            lock.close();
            Files.createFile(path.resolve(ABANDONED));
        } catch (IOException e) {
            LOG.debug("{} is gone already, or stays until this JVM has ended", path, e);
        }
    }

    /** Threads take turns, because all of a process's locks on a file are one. */
    private static synchronized void removeIfLeftOver(Path path) {
        String name = path.getFileName().toString();
        if (!NAME.matcher(name).matches() || (name.startsWith(THIS_JVM) && !isGivenUp(path))) {
            return;
        }
        try (FileChannel lock = FileChannel.open(path.resolve(LOCK), CREATE, WRITE)) {
            if (lock.tryLock() != null) {
                remove(path);
                OWNED.remove(path);
            }
        } catch (IOException | OverlappingFileLockException e) {
            LOG.debug("could not remove the leftover {}", path, e);
        }
    }

    private static boolean isGivenUp(Path path) {
        WeakReference<LayerFolder> owner = OWNED.get(path);
        return owner != null ? owner.get() == null : Files.exists(path.resolve(ABANDONED));
    }

    /** The lock goes last, so that it guards the removal. */
    private static void remove(Path path) throws IOException {
        Folders.eachChild(path, child -> {
            if (!child.endsWith(LOCK) && !child.endsWith(ABANDONED)) {
                Staging.removeLeftover(child);
                OutputFiles.delete(child);
            }
        });
        OutputFiles.delete(path);
    }
}
