package cage.core.launch.impl;

import cage.api.SandboxException;
import cage.core.sandbox.impl.Janitor;
import cage.core.spi.Threads;
import java.io.Closeable;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One thread that works through a queue. It starts with a task, and ends while its engine rests. */
final class Worker implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Worker.class);

    private final String name;
    private final BlockingQueue<Runnable> tasks;
    private final BooleanSupplier resting;
    private @Nullable Thread thread;
    private volatile boolean closed;

    Worker(String name, int capacity, BooleanSupplier resting) {
        this.name = name;
        this.resting = resting;
        tasks = new LinkedBlockingQueue<>(capacity);
    }

    /** Starts the thread now, for an owner that must know that it could. */
    synchronized void start() throws SandboxException {
        if (!closed && thread == null) {
            Thread fresh = Threads.daemon(name, this::work);
            Threads.start(fresh);
            thread = fresh;
        }
    }

    /** Returns whether the task was accepted. */
    synchronized boolean offer(Runnable task) {
        try {
            start();
        } catch (SandboxException e) {
            LOG.warn("A task is dropped", e);
            return false;
        }
        return !closed && tasks.offer(task);
    }

    int waiting() {
        return tasks.size();
    }

    /** Gives the waiting tasks a moment. */
    void drain() {
        CompletableFuture<Void> drained = new CompletableFuture<>();
        synchronized (this) {
            if (thread == null || !offer(() -> drained.complete(null))) {
                return;
            }
        }
        Threads.await(drained, Duration.ofSeconds(1));
    }

    /** Gives the waiting tasks a moment, then drops them and interrupts the one that runs. */
    @Override
    public void close() {
        drain();
        Thread running;
        synchronized (this) {
            closed = true;
            running = thread;
        }
        if (running != null) {
            running.interrupt();
            Threads.join(running);
        }
    }

    private void work() {
        while (!closed) {
            try {
                Runnable task = tasks.poll(Janitor.QUIET_MILLIS, TimeUnit.MILLISECONDS);
                if (task != null) {
                    task.run();
                } else if (resting.getAsBoolean() && leave()) {
                    return;
                }
            } catch (InterruptedException e) {
                // From close(), or from a task that interrupted its own thread.
            } catch (RuntimeException | Error e) {
                LOG.warn("A task of cage-{} failed", name, e);
            }
        }
    }

    private synchronized boolean leave() {
        if (tasks.isEmpty()) {
            thread = null;
        }
        return thread == null;
    }
}
