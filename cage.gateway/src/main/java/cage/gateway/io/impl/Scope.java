package cage.gateway.io.impl;

import cage.core.spi.Threads;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;

/**
 * All that one sandbox holds of a gateway, and the bounds on that. Everything in it happens on one thread, and only
 * {@link #execute} may be called from another.
 */
public final class Scope implements Executor {
    private static final int ERRANDS_AT_ONCE = 4;
    private static final int SMALLEST_READ = 4 << 10;

    /** Past this, reads are small. Each side of a connection can then add one of them, and no more. */
    private static final long AMPLE_BACKLOG = 4 << 20;

    /** Only a stage that answers by itself can get there. */
    private static final long LARGEST_BACKLOG = 24 << 20;

    final Loop loop;
    final Rota rota = new Rota(this);
    private final Loops shared;
    private final Set<Watched> sockets = new HashSet<>();
    private final Queue<Runnable> errands = new ArrayDeque<>();
    private int errandsUnderWay;
    private long backlog;
    private boolean closed;

    Scope(Loops shared, Loop loop) {
        this.shared = shared;
        this.loop = loop;
    }

    /** Runs something on the scope's thread, unless the scope and its loop have gone. */
    @Override
    public void execute(Runnable work) {
        try {
            loop.events.execute(work);
        } catch (RejectedExecutionException e) {
            // Only an errand that outlasted its sandbox comes so late.
        }
    }

    /** Runs something later on the scope's thread. */
    public Future<?> schedule(Duration delay, Runnable work) {
        return loop.events.schedule(work, delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Runs something that blocks on another thread, a few at a time. The result completes on the scope's. */
    public <T> CompletableFuture<T> errand(Callable<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        errands.add(() -> {
            if (!result.isDone()) {
                errandsUnderWay++;
                var unused = aside(work).whenComplete((value, failure) -> {
                    errandsUnderWay--;
                    startErrands();
                    if (failure == null) {
                        result.complete(value);
                    } else {
                        result.completeExceptionally(failure);
                    }
                });
            }
        });
        startErrands();
        return result;
    }

    /** Like {@link #errand}, at once, for a caller that has one at a time. */
    public <T> CompletableFuture<T> aside(Callable<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        try {
            shared.errands.execute(() -> {
                try {
                    T value = work.call();
                    execute(() -> result.complete(value));
                } catch (Exception | Error e) {
                    execute(() -> result.completeExceptionally(e));
                }
            });
        } catch (RejectedExecutionException e) {
            execute(() -> result.completeExceptionally(e));
        } catch (OutOfMemoryError e) {
            execute(() -> result.completeExceptionally(Threads.refused("cage-gateway-errand", e)));
        }
        return result;
    }

    /** Returns whether it may have more sockets. */
    public boolean hasRoom() {
        return shared.descriptors.hasMoreFor(sockets.size());
    }

    /** Closes every socket, and gives up the loop. */
    public void close() {
        if (!closed) {
            closed = true;
            errands.clear();
            List.copyOf(sockets).forEach(Watched::close);
            shared.release(loop);
        }
    }

    int readSize() {
        return backlog < AMPLE_BACKLOG ? Loop.LARGEST_READ : SMALLEST_READ;
    }

    /** Returns the bytes that wait for slow readers. */
    long backlog() {
        return backlog;
    }

    boolean isChoked() {
        return backlog > LARGEST_BACKLOG;
    }

    void addBacklog(long bytes) {
        backlog += bytes;
    }

    void add(Watched socket) {
        sockets.add(socket);
        shared.descriptors.take();
        if (closed) {
            socket.close();
        }
    }

    void remove(Watched socket) {
        sockets.remove(socket);
        shared.descriptors.giveBack();
    }

    private void startErrands() {
        while (errandsUnderWay < ERRANDS_AT_ONCE && !errands.isEmpty()) {
            errands.remove().run();
        }
    }
}
