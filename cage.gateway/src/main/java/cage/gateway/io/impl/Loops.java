package cage.gateway.io.impl;

import cage.api.SandboxException;
import cage.core.spi.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A gateway's threads, and what its sandboxes share. Soon after its last sandbox it has no thread and no hook. */
public final class Loops {
    private static final long QUIET_MILLIS = 2000;

    final Allowance descriptors = Allowance.ofDescriptors();

    /** For what blocks. Each scope bounds its own use. */
    final ExecutorService errands = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, QUIET_MILLIS, TimeUnit.MILLISECONDS, new SynchronousQueue<>(), this::newErrandThread);

    private final Set<Thread> errandThreads =
            Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
    private final int most;
    private final Runnable atExit;
    private final List<Loop> running = new ArrayList<>();
    private int started;
    private @Nullable Thread hook;

    /**
     * Creates one with no thread yet.
     *
     * @param most the number of loops that it may come to have
     * @param atExit runs if the JVM exits while there is one
     */
    public Loops(int most, Runnable atExit) {
        this.most = most;
        this.atExit = atExit;
    }

    /** Returns a place for one sandbox, on the loop that has the fewest. */
    public synchronized Scope open() throws SandboxException {
        if (started == 0 && !ClassLoader.getSystemClassLoader().equals(Loops.class.getClassLoader())) {
            // A stopped application's loader loads nothing more, so the classes for a loop's end are loaded now.
            new Loop("gateway-0").stop();
        }
        Loop loop = running.stream()
                .min(Comparator.comparingInt(each -> each.users))
                .orElse(null);
        if (loop == null || (loop.users > 0 && running.size() < most)) {
            loop = new Loop("gateway-" + ++started);
            running.add(loop);
            setHook();
        }
        loop.users++;
        return new Scope(this, loop);
    }

    /** Ends all threads, once every scope is closed. Only a lookup that hangs outlasts this. */
    public void close() {
        stopIdle();
        errands.shutdown();
        // A pool counts as terminated a moment before its threads have gone.
        if (Threads.uninterruptibly(
                Duration.ofSeconds(1), nanos -> errands.awaitTermination(nanos, TimeUnit.NANOSECONDS))) {
            errandThreads.forEach(Threads::join);
        }
    }

    /** Ends the loops that no sandbox uses. */
    public void stopIdle() {
        List<Loop> idle;
        synchronized (this) {
            idle = running.stream().filter(loop -> loop.users == 0).toList();
            running.removeAll(idle);
            setHook();
        }
        idle.forEach(Loop::stop);
    }

    /** Called on that loop. */
    synchronized void release(Loop loop) {
        if (--loop.users == 0) {
            if (loop.retirement != null) {
                loop.retirement.cancel(false);
            }
            loop.retirement = loop.events.schedule(() -> retire(loop), QUIET_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    private synchronized void retire(Loop loop) {
        if (loop.users == 0 && running.remove(loop)) {
            loop.stop();
            setHook();
        }
    }

    private Thread newErrandThread(Runnable work) {
        Thread thread = Threads.daemon("gateway-errand", work);
        errandThreads.add(thread);
        return thread;
    }

    private void setHook() {
        try {
            if (hook == null && !running.isEmpty()) {
                hook = Threads.daemon("gateway-exit", this::exit);
                Runtime.getRuntime().addShutdownHook(hook);
            } else if (hook != null && running.isEmpty()) {
                Runtime.getRuntime().removeShutdownHook(hook);
                hook = null;
            }
        } catch (IllegalStateException e) {
            // The JVM is already exiting.
        }
    }

    /** HotSpot puts off its exit for 300 ms while a thread is in a system call. Other hooks can still use sandboxes. */
    private void exit() {
        atExit.run();
        stopIdle();
    }
}
