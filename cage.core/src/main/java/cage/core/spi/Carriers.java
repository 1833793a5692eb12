package cage.core.spi;

import java.io.IOException;
import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Keeps calls that block in the kernel off the carriers of virtual threads. The JDK cannot unmount a thread from such a
 * call, so a few of them would stop every virtual thread in the JVM, the ones that they wait for included.
 *
 * <p>Waiting until a pipe is ready and then using it is no way out. Pure Java can neither poll a pipe nor make it
 * non-blocking, and a program can reopen its end and empty or fill the pipe in between.
 */
public final class Carriers {
    /** A call that may block. */
    public interface Call<T> {
        /** Makes it. */
        T make() throws IOException;
    }

    private static final String THREAD = "blocking-call";
    private static final @Nullable Method IS_VIRTUAL = findIsVirtual();
    private static final Executor STAND_INS = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, 1, TimeUnit.SECONDS, new SynchronousQueue<>(), work -> Threads.daemon(THREAD, work));

    private Carriers() {}

    /** Makes a call, on a platform thread if this one is virtual. An interrupt does not end the wait for it. */
    public static <T> T spare(Call<T> call) throws IOException {
        if (!onVirtualThread()) {
            return call.make();
        }
        CompletableFuture<T> result = new CompletableFuture<>();
        try {
            STAND_INS.execute(() -> {
                try {
                    result.complete(call.make());
                } catch (IOException | RuntimeException | Error e) {
                    result.completeExceptionally(e);
                }
            });
        } catch (OutOfMemoryError e) {
            throw Threads.refused("cage-" + THREAD, e);
        }
        try {
            return result.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof IOException failure) {
                throw failure;
            }
            throw e.getCause() instanceof RuntimeException failure ? failure : e;
        }
    }

    private static boolean onVirtualThread() {
        try {
            return IS_VIRTUAL != null && (Boolean) IS_VIRTUAL.invoke(Thread.currentThread());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("cannot call Thread.isVirtual", e);
        }
    }

    private static @Nullable Method findIsVirtual() {
        try {
            return Thread.class.getMethod("isVirtual");
        } catch (NoSuchMethodException e) {
            return null;
        }
    }
}
