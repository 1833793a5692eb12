package cage.core.sandbox.impl;

import cage.api.SandboxException;
import cage.core.spi.Threads;
import java.io.Closeable;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Cleans up after handles that were dropped, and puts an idle engine to rest. Unlike {@link java.lang.ref.Cleaner}, its
 * thread ends when it is closed or has nothing left to do.
 */
public final class Janitor implements Closeable {
    private record Chore(Runnable work, BooleanSupplier needed) {}

    /** How often idle threads look whether they can end. An engine rests after two such spells without a use. */
    public static final long QUIET_MILLIS = 4000;

    private static final Logger LOG = LoggerFactory.getLogger(Janitor.class);

    private final ReferenceQueue<Object> collected = new ReferenceQueue<>();
    private final Map<Reference<?>, Chore> chores = new ConcurrentHashMap<>();
    private final String backend;
    private final BooleanSupplier rest;
    private @Nullable Thread thread;
    private long starts;

    /**
     * Creates one.
     *
     * @param rest called after each {@link #QUIET_MILLIS} without work; returns whether the engine is at rest
     */
    public Janitor(String backend, BooleanSupplier rest) {
        this.backend = backend;
        this.rest = rest;
    }

    public synchronized void start() throws SandboxException {
        starts++;
        if (thread == null) {
            Thread fresh = Threads.daemon(backend + "-janitor", this::work);
            Threads.start(fresh);
            thread = fresh;
        }
    }

    /**
     * Runs the chore once the object is collected, or on close. Returns what cancels that.
     *
     * @param needed whether the janitor must stay for it
     */
    Runnable watch(Object object, Runnable chore, BooleanSupplier needed) {
        Reference<Object> reference = new PhantomReference<>(object, collected);
        chores.put(reference, new Chore(chore, needed));
        return () -> chores.remove(reference);
    }

    @Override
    public void close() {
        Thread running;
        synchronized (this) {
            running = thread;
        }
        if (running != null) {
            running.interrupt();
            Threads.join(running);
        }
        chores.keySet().forEach(this::finish);
    }

    private void work() {
        try {
            while (true) {
                Reference<?> reference = collected.remove(QUIET_MILLIS);
                if (reference != null) {
                    finish(reference);
                } else if (leave()) {
                    return;
                }
            }
        } catch (InterruptedException e) {
            // From close().
        }
    }

    private boolean leave() {
        long seen;
        synchronized (this) {
            seen = starts;
        }
        if (!tryToRest()) {
            return false;
        }
        for (Chore chore : chores.values()) {
            if (chore.needed().getAsBoolean()) {
                return false;
            }
        }
        synchronized (this) {
            if (starts == seen) {
                thread = null;
            }
            return thread == null;
        }
    }

    /** Without a free descriptor the JDK cannot list processes, and that must not end this thread. */
    private boolean tryToRest() {
        try {
            return rest.getAsBoolean();
        } catch (RuntimeException | LinkageError e) {
            LOG.debug("Cannot rest now", e);
            return false;
        }
    }

    private void finish(Reference<?> reference) {
        Chore chore = chores.remove(reference);
        try {
            if (chore != null) {
                chore.work().run();
            }
        } catch (RuntimeException | LinkageError e) {
            LOG.warn("Could not clean up after a dropped handle", e);
        }
    }
}
