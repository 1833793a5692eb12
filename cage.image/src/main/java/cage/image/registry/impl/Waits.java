package cage.image.registry.impl;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Ends a repository's waits: one when its thread is interrupted, and all when the repository is closed. */
final class Waits {
    /** How often a thread that waits for a server or a program looks up. */
    static final int GLANCE_MILLIS = 50;

    private final CountDownLatch closed = new CountDownLatch(1);
    private final Set<Closeable> held = ConcurrentHashMap.newKeySet();
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();

    void check() throws IOException {
        if (Thread.currentThread().isInterrupted()) {
            throw interrupted();
        }
        if (closed.getCount() == 0) {
            throw new IOException("the repository was closed");
        }
    }

    /** Sets the thread's flag again, and returns what to throw. */
    static InterruptedIOException interrupted() {
        Thread.currentThread().interrupt();
        return new InterruptedIOException("interrupted");
    }

    static SocketTimeoutException stalled(Duration time) {
        return new SocketTimeoutException("stalled for " + ClientTimeouts.words(time));
    }

    void pause(long nanos) throws IOException {
        try {
            if (closed.await(nanos, NANOSECONDS)) {
                check();
            }
        } catch (InterruptedException e) {
            throw interrupted();
        }
    }

    /** Makes a call on a thread of its own, which is interrupted when the wait ends. A lookup takes no notice of that. */
    <T> T aside(Duration limit, Callable<T> call) throws IOException {
        FutureTask<T> task = new FutureTask<>(call);
        Thread thread = new Thread(task, "cage-registry-call");
        thread.setDaemon(true);
        threads.removeIf(old -> old.getState() == Thread.State.TERMINATED);
        threads.add(thread);
        thread.start();
        try {
            for (long start = System.nanoTime(); thread.isAlive(); thread.join(GLANCE_MILLIS)) {
                check();
                if (System.nanoTime() - start > limit.toNanos()) {
                    throw stalled(limit);
                }
            }
            return task.get();
        } catch (InterruptedException e) {
            throw interrupted();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException failure ? failure : new IOException(e.getCause());
        } finally {
            thread.interrupt();
        }
    }

    /** Has {@link #close} close something, until it is {@link #release released}. */
    void hold(Closeable resource) throws IOException {
        held.add(resource);
        if (closed.getCount() == 0) {
            release(resource);
            check();
        }
    }

    /** Closes something now. */
    void release(Closeable resource) {
        try {
            resource.close();
        } catch (IOException e) {
            // The descriptor is gone all the same, and nothing was left to send.
        }
        held.remove(resource);
    }

    void close() {
        closed.countDown();
        threads.forEach(Thread::interrupt);
        held.forEach(this::release);
        try {
            // A lookup ends only when the resolver does, and is not worth the wait.
            for (Thread thread : threads) {
                thread.join(GLANCE_MILLIS);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
