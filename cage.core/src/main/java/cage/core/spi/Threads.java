package cage.core.spi;

import cage.api.SandboxException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** cage's own threads, and waits that an interrupt does not end. */
public final class Threads {
    /** A wait that returns whether what it waited for has happened. */
    public interface Wait {
        /** Waits for up to this many nanoseconds. */
        boolean await(long nanos) throws InterruptedException;
    }

    /** How long to wait for what should take no time, before calling it stuck. */
    public static final Duration PATIENCE = Duration.ofSeconds(20);

    private Threads() {}

    /** Returns an unstarted daemon thread that keeps nothing of the creating thread's alive. */
    public static Thread daemon(String name, Runnable work) {
        Thread thread = new Thread(null, work, "cage-" + name, 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(Threads.class.getClassLoader());
        return thread;
    }

    /** Starts a thread unless it runs already. After a failure it can be started again. */
    public static void start(Thread thread) throws SandboxException {
        try {
            if (thread.getState() == Thread.State.NEW) {
                thread.start();
            }
        } catch (OutOfMemoryError e) {
            throw refused(thread.getName(), e);
        }
    }

    /** Explains the error with which the JVM says that it cannot start a thread. */
    public static SandboxException refused(String thread, OutOfMemoryError cause) {
        return new SandboxException(
                "cannot start the thread " + thread
                        + ": memory or a limit on processes is used up (ulimit -u or a cgroup's pids.max)",
                cause);
    }

    /** Waits through interrupts, and leaves the thread's interrupt status as it would have been. */
    public static boolean uninterruptibly(Duration timeout, Wait wait) {
        long deadline = System.nanoTime() + timeout.toNanos();
        boolean interrupted = Thread.interrupted();
        try {
            while (true) {
                try {
                    return wait.await(Math.max(0, deadline - System.nanoTime()));
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Waits for a future to complete in any way, and returns whether it has. */
    public static boolean await(CompletableFuture<?> future, Duration timeout) {
        return uninterruptibly(timeout, nanos -> {
            try {
                future.get(nanos, TimeUnit.NANOSECONDS);
                return true;
            } catch (ExecutionException | TimeoutException e) {
                return future.isDone();
            }
        });
    }

    /** Waits for a thread that has been told to end, unless it is the current one. */
    public static void join(Thread thread) {
        if (!thread.equals(Thread.currentThread())) {
            uninterruptibly(PATIENCE, nanos -> {
                TimeUnit.NANOSECONDS.timedJoin(thread, nanos);
                return !thread.isAlive();
            });
        }
    }
}
