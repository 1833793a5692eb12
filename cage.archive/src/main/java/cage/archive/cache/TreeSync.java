package cage.archive.cache;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Iterator;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Forces a tree of files to disk. */
public final class TreeSync {
    /**
     * Java has no syncfs. Calls to fsync that overlap share a commit of the journal. A call costs about as much when its
     * file is clean, so an earlier pass over a growing tree would save nothing.
     */
    private static final int SYNC_THREADS = 16;

    private TreeSync() {}

    /** Returns once the tree would survive a loss of power. */
    public static void sync(Path tree) throws IOException {
        Workers workers = new Workers("cage-sync");
        ExecutorService threads = Executors.newFixedThreadPool(SYNC_THREADS, workers);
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
            throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
        } finally {
            threads.shutdownNow();
            workers.close();
        }
    }

    private static @Nullable Path take(Iterator<Path> shared) {
        synchronized (shared) {
            return shared.hasNext() ? shared.next() : null;
        }
    }
}
