package cage.core.cow.store.impl;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A lock on the file {@code lock} of a folder. It follows the folder through a rename.
 *
 * <p>A process loses its lock when it closes any descriptor of the file, so a JVM must not even try a lock that it
 * holds. It first locks the folder itself, which serves only to ask the JDK's table of locks. That table is one for all
 * class loaders.
 */
final class FolderLock implements Closeable {
    static final String FILE = "lock";

    private final FileChannel gate;
    private @Nullable FileChannel file;

    private FolderLock(FileChannel gate) {
        this.gate = gate;
    }

    /** Returns null if the folder is held, or is gone. Another process can hold a shared lock too. */
    static @Nullable FolderLock tryLock(Path folder, boolean shared) throws IOException {
        FolderLock lock = null;
        boolean held = false;
        try {
            Stat before = Stat.of(folder);
            lock = new FolderLock(FileChannel.open(folder));
            held = lock.take(folder.resolve(FILE), shared)
                    && Stat.of(folder).isSameInode(before)
                    && Files.exists(folder.resolve(FILE));
            return held ? lock : null;
        } catch (NoSuchFileException | OverlappingFileLockException goneOrHeld) {
            return null;
        } finally {
            if (lock != null && !held) {
                lock.close();
            }
        }
    }

    @Override
    public void close() throws IOException {
        try (gate) {
            if (file != null) {
                file.close();
            }
        }
    }

    private boolean take(Path path, boolean shared) throws IOException {
        if (gate.tryLock(0, Long.MAX_VALUE, true) == null) {
            return false;
        }
        file = FileChannel.open(path, CREATE, READ, WRITE);
        return file.tryLock(0, Long.MAX_VALUE, shared) != null;
    }
}
