package cage.archive.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Collections;
import java.util.Iterator;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Whole trees of files. No link in one is followed. */
final class Trees {
    /** Java has no syncfs. Calls to fsync that overlap share a commit of the journal. */
    private static final int SYNC_THREADS = 16;

    private Trees() {}

    static void delete(Path tree) throws IOException {
        if (Files.notExists(tree, NOFOLLOW_LINKS)) {
            return;
        }
        Files.walkFileTree(tree, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                Files.delete(file);
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult postVisitDirectory(Path folder, @Nullable IOException failure) throws IOException {
                super.postVisitDirectory(folder, failure);
                Files.delete(folder);
                return FileVisitResult.CONTINUE;
            }
        });
    }

    /** Returns once the tree would survive a loss of power. */
    static void sync(Path tree) throws IOException {
        ExecutorService threads = Executors.newFixedThreadPool(SYNC_THREADS, task -> new Thread(task, "cage-sync"));
        try (Stream<Path> paths = Files.find(tree, Integer.MAX_VALUE, (path, status) -> !status.isSymbolicLink())) {
            Iterator<Path> shared = paths.iterator();
            Callable<Boolean> worker = () -> {
                for (Path path = take(shared); path != null; path = take(shared)) {
                    try (FileChannel file = FileChannel.open(path)) {
                        file.force(true);
                    }
                }
                return true;
            };
            for (Future<Boolean> done : threads.invokeAll(Collections.nCopies(SYNC_THREADS, worker))) {
                done.get();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        } catch (ExecutionException e) {
            throw new IOException(e.getCause());
        } finally {
            threads.shutdownNow();
        }
    }

    private static @Nullable Path take(Iterator<Path> shared) {
        synchronized (shared) {
            return shared.hasNext() ? shared.next() : null;
        }
    }
}
