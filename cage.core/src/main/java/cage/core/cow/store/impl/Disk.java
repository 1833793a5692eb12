package cage.core.cow.store.impl;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import cage.core.spi.Threads;
import java.io.IOException;
import java.io.Writer;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.FileStore;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Makes things survive a loss of power. An interrupt stops none of it. */
public final class Disk {
    /** Java has no syncfs. Calls to fsync that overlap share a commit of the file system's journal. */
    private static final int MOST_THREADS = 16;

    private static final int PATHS_PER_THREAD = 8;

    public interface Content {
        void writeTo(Writer out) throws IOException;
    }

    private Disk() {}

    /** Syncs one thing. */
    public interface Sync<T> {
        void sync(T item) throws IOException;
    }

    /** Syncs files and folders. */
    public static void sync(Collection<Path> paths) throws IOException {
        sync(paths, Disk::force);
    }

    /** Syncs a file or folder. */
    public static void force(Path path) throws IOException {
        // Unlike a FileChannel, this one is not closed by an interrupt.
        try (AsynchronousFileChannel channel = AsynchronousFileChannel.open(path)) {
            channel.force(true);
        }
    }

    /** Syncs several things at once. */
    public static <T> void sync(Collection<T> items, Sync<T> each) throws IOException {
        Queue<T> queue = new ConcurrentLinkedQueue<>(items);
        AtomicReference<@Nullable IOException> failure = new AtomicReference<>();
        Runnable work = () -> {
            for (T item = queue.poll(); item != null; item = queue.poll()) {
                try {
                    each.sync(item);
                } catch (IOException e) {
                    failure.set(e);
                    queue.clear();
                }
            }
        };
        List<Thread> helpers = new ArrayList<>();
        try {
            for (int i = Math.min(items.size() / PATHS_PER_THREAD, MOST_THREADS); i > 1; i--) {
                Thread helper = Threads.daemon("sync", work);
                Threads.start(helper);
                helpers.add(helper);
            }
            work.run();
        } finally {
            helpers.forEach(Disk::await);
        }
        IOException failed = failure.get();
        if (failed != null) {
            throw failed;
        }
    }

    /** Replaces a text file, whole or not at all. */
    public static void replace(Path file, Content content) throws IOException {
        Path next = file.resolveSibling(file.getFileName() + ".new");
        try (Writer out = Files.newBufferedWriter(next)) {
            content.writeTo(out);
        }
        sync(List.of(next));
        Files.move(next, file, ATOMIC_MOVE);
        sync(List.of(HostFolder.parentOf(file)));
    }

    /** Returns the file system that holds a path. */
    public static FileStore holding(Path path) throws IOException {
        try {
            return Files.getFileStore(path);
        } catch (FileSystemException aboutThePath) {
            throw aboutThePath;
        } catch (IOException e) {
            // The JDK takes a list of mounts that it cannot open for an empty one.
            throw new IOException("cannot read /proc/mounts, probably because no descriptor is free (ulimit -n)", e);
        }
    }

    private static void await(Thread thread) {
        while (thread.isAlive()) {
            Threads.join(thread);
        }
    }
}
