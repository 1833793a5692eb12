package cage.core.launch.impl;

import cage.api.SandboxException;
import cage.core.spi.Threads;
import java.io.Closeable;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Cleans up after handles that were dropped. Unlike {@link java.lang.ref.Cleaner}, its thread can be ended. */
final class Janitor implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Janitor.class);

    private final ReferenceQueue<Object> collected = new ReferenceQueue<>();
    private final Map<Reference<?>, Runnable> chores = new ConcurrentHashMap<>();
    private final Thread thread;

    Janitor(String backend) {
        thread = Threads.daemon(backend + "-janitor", this::work);
    }

    synchronized void start() throws SandboxException {
        Threads.start(thread);
    }

    /** Runs the chore once the object is collected, or on close. Returns what cancels that. */
    Runnable watch(Object object, Runnable chore) {
        Reference<Object> reference = new PhantomReference<>(object, collected);
        chores.put(reference, chore);
        return () -> chores.remove(reference);
    }

    @Override
    public void close() {
        thread.interrupt();
        Threads.join(thread);
        chores.keySet().forEach(this::finish);
    }

    private void work() {
        try {
            while (true) {
                finish(collected.remove());
            }
        } catch (InterruptedException e) {
            // From close().
        }
    }

    private void finish(Reference<?> reference) {
        Runnable chore = chores.remove(reference);
        try {
            if (chore != null) {
                chore.run();
            }
        } catch (RuntimeException e) {
            LOG.warn("Could not clean up after a dropped handle", e);
        }
    }
}
