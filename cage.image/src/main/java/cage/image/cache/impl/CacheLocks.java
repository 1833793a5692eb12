package cage.image.cache.impl;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Locks that exclude other threads and other JVMs, and that end with their process.
 *
 * <p>The kernel frees a process's lock when any of its threads closes the file, so a thread must know that no other
 * holds a file before it opens it. Copies of this class in other class loaders share no field, but they do share the
 * JVM's table of file locks. So a thread first enters a byte of the file {@code threads} in that table, with a shared
 * lock that means nothing to the kernel.
 *
 * <p>A waiter polls. The kernel takes all threads of a process for one owner, and would see deadlocks that are none.
 */
final class CacheLocks {
    interface Update<T> {
        T make() throws IOException;
    }

    private static final long LONGEST_PAUSE_MILLIS = 50;

    private final Path folder;

    CacheLocks(Path folder) {
        this.folder = folder;
    }

    /** Makes a change under the lock of the whole cache. Nothing slow may happen in it. */
    <T> T briefly(Update<T> update) throws IOException {
        Closeable lock = await(() -> tryLock(folder.resolve("lock")));
        try (lock) {
            return update.make();
        }
    }

    /** Locks a file that exists only while it is locked, or after its holder has died. */
    Optional<Closeable> tryClaim(Path file) throws IOException {
        // Only a holder deletes the file, and none is made during this update. So if it exists, it is the locked one.
        return briefly(() -> {
            Optional<Closeable> lock = tryLock(file);
            if (lock.isPresent() && !Files.exists(file)) {
                lock.get().close();
                return tryLock(file).map(held -> deleting(file, held));
            }
            return lock.map(held -> deleting(file, held));
        });
    }

    Closeable claim(Path file) throws IOException {
        return await(() -> tryClaim(file));
    }

    private static Closeable deleting(Path file, Closeable lock) {
        return () -> {
            try (lock) {
                Files.deleteIfExists(file);
            }
        };
    }

    private static Closeable await(Update<Optional<Closeable>> attempt) throws IOException {
        for (long pause = 1; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
            Optional<Closeable> lock = attempt.make();
            if (lock.isPresent()) {
                return lock.get();
            }
            try {
                Thread.sleep(pause);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException();
            }
        }
    }

    private Optional<Closeable> tryLock(Path file) throws IOException {
        synchronized (monitor()) {
            FileChannel threads = FileChannel.open(folder.resolve("threads"), CREATE, READ, WRITE);
            Closeable lock = threads;
            boolean held = false;
            try {
                threads.tryLock(NameHash.of(String.valueOf(file.getFileName())) >>> 2, 1, true);
                FileChannel processes = FileChannel.open(file, CREATE, WRITE);
                lock = () -> release(processes, threads);
                held = processes.tryLock() != null;
                return held ? Optional.of(lock) : Optional.empty();
            } catch (OverlappingFileLockException e) {
                return Optional.empty();
            } finally {
                if (!held) {
                    lock.close();
                }
            }
        }
    }

    private void release(FileChannel processes, FileChannel threads) throws IOException {
        synchronized (monitor()) {
            try (threads) {
                processes.close();
            }
        }
    }

    /** The JVM's table can lose a lock when two channels of a file are closed at once. */
    private static Object monitor() {
        return "cage.image locks".intern();
    }
}
