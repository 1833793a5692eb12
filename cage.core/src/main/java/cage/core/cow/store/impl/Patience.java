package cage.core.cow.store.impl;

import cage.api.SandboxException;
import cage.core.spi.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Java cannot open without blocking, and a running program can swap a FIFO in between the look at a name and its
 * opening. So a thread of its own opens, and the caller gives up on one that is stuck.
 */
public final class Patience implements Closeable {
    /** A few system calls. */
    public interface Call<T> {
        T make() throws IOException;
    }

    private final ExecutorService thread = Executors.newSingleThreadExecutor(work -> Threads.daemon("opener", work));

    <T> T await(Call<T> call) throws IOException {
        CompletableFuture<T> result = new CompletableFuture<>();
        try {
            thread.execute(() -> make(call, result));
        } catch (OutOfMemoryError e) {
            throw Threads.refused("opener", e);
        }
        if (!Threads.await(result, Threads.PATIENCE) && result.cancel(false)) {
            throw new SandboxException(
                    "a file does not open; the sandbox may have replaced it by a FIFO. Stop the sandbox, and try again");
        }
        try {
            return result.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof IOException cause) {
                throw cause;
            }
            throw e;
        }
    }

    @Override
    public void close() {
        thread.shutdown();
    }

    private static <T> void make(Call<T> call, CompletableFuture<T> result) {
        try {
            T made = call.make();
            if (!result.complete(made) && made instanceof Closeable tooLate) {
                tooLate.close();
            }
        } catch (IOException | RuntimeException e) {
            result.completeExceptionally(e);
        }
    }
}
