package cage.core.cow.store.impl;

import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;

import cage.api.SandboxException;
import cage.core.spi.Threads;
import java.io.Closeable;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks after the layers that this JVM has open: it reports what appears in their folders, and cleans up after an owner
 * that was collected without having been closed. One thread and one inotify instance serve all, and end with the last.
 */
public final class Caretaker {
    private static final Logger LOG = LoggerFactory.getLogger(Caretaker.class);
    private static final long ROUND_MILLIS = 1000;

    /** Guarded by the class. */
    private static @Nullable Caretaker current;

    private final Set<Charge> charges = ConcurrentHashMap.newKeySet();
    private final Map<WatchKey, Map<Charge, Folders.Visitor>> visitors = new ConcurrentHashMap<>();
    private final Thread thread = Threads.daemon("layers", this::work);
    private final @Nullable WatchService watcher = newWatcher();

    /** What the caretaker does for one owner. */
    public final class Charge {
        private final WeakReference<Object> owner;
        private final Closeable cleanup;
        private final List<WatchKey> keys = new ArrayList<>();
        private boolean watching = true;

        private Charge(Object owner, Closeable cleanup) {
            this.owner = new WeakReference<>(owner);
            this.cleanup = cleanup;
        }

        /** Shows a visitor what is in a folder and what appears there, as far as the kernel's limits allow. */
        void watch(Path folder, Folders.Visitor visitor) {
            try {
                if (register(folder, visitor)) {
                    Folders.eachChild(folder, child -> show(visitor, child));
                }
            } catch (IOException e) {
                LOG.debug("cannot watch {}", folder, e);
            }
        }

        public synchronized void stopWatching() {
            watching = false;
            for (WatchKey key : keys) {
                synchronized (visitors) {
                    Map<Charge, Folders.Visitor> left = visitors.getOrDefault(key, new HashMap<>());
                    left.remove(this);
                    if (left.isEmpty()) {
                        visitors.remove(key);
                        key.cancel();
                    }
                }
            }
            keys.clear();
        }

        /** Ends the charge without cleaning up. */
        public void release() {
            stopWatching();
            dismiss(Caretaker.this, this);
        }

        private synchronized boolean register(Path folder, Folders.Visitor visitor) throws IOException {
            if (watcher == null || !watching) {
                return false;
            }
            // Several owners can follow one workspace, and get the same key.
            synchronized (visitors) {
                WatchKey key = folder.register(watcher, ENTRY_CREATE);
                Map<Charge, Folders.Visitor> all = visitors.computeIfAbsent(key, same -> new ConcurrentHashMap<>());
                return all.putIfAbsent(this, visitor) == null && keys.add(key);
            }
        }
    }

    private Caretaker() {}

    /** Runs the cleanup, which must not refer to the owner, once the owner is collected. */
    public static synchronized Charge lookAfter(Object owner, Closeable cleanup) throws IOException {
        if (current == null) {
            Caretaker caretaker = new Caretaker();
            try {
                Threads.start(caretaker.thread);
            } catch (SandboxException e) {
                caretaker.closeWatcher();
                throw e;
            }
            current = caretaker;
        }
        Charge charge = current.new Charge(owner, cleanup);
        current.charges.add(charge);
        return charge;
    }

    private static synchronized void dismiss(Caretaker caretaker, Charge charge) {
        if (caretaker.charges.remove(charge) && caretaker.charges.isEmpty()) {
            current = null;
            caretaker.thread.interrupt();
        }
    }

    /** Without one, a folder is first seen when the changes are listed. */
    private static @Nullable WatchService newWatcher() {
        try {
            return FileSystems.getDefault().newWatchService();
        } catch (IOException | OutOfMemoryError noDescriptorOrThread) {
            LOG.debug("cannot watch copy-on-write layers", noDescriptorOrThread);
            return null;
        }
    }

    private void work() {
        try {
            while (true) {
                if (watcher == null) {
                    Thread.sleep(ROUND_MILLIS);
                } else {
                    report(watcher.poll(ROUND_MILLIS, TimeUnit.MILLISECONDS));
                }
                charges.stream().filter(charge -> charge.owner.refersTo(null)).forEach(Caretaker::cleanUp);
            }
        } catch (InterruptedException lastChargeEnded) {
            closeWatcher();
        }
    }

    private void report(@Nullable WatchKey key) {
        if (key == null) {
            return;
        }
        Path folder = (Path) key.watchable();
        List<WatchEvent<?>> events = key.pollEvents();
        key.reset();
        for (Folders.Visitor visitor : visitors.getOrDefault(key, Map.of()).values()) {
            report(folder, events, visitor);
        }
    }

    private static void report(Path folder, List<WatchEvent<?>> events, Folders.Visitor visitor) {
        for (WatchEvent<?> event : events) {
            if (event.context() instanceof Path name) {
                show(visitor, folder.resolve(name));
            } else {
                // Events were dropped.
                show(all -> Folders.eachChild(all, child -> show(visitor, child)), folder);
            }
        }
    }

    private static void show(Folders.Visitor visitor, Path path) {
        try {
            visitor.visit(path);
        } catch (IOException e) {
            LOG.trace("a path of a layer is gone or shut", e);
        }
    }

    private static void cleanUp(Charge charge) {
        try {
            charge.stopWatching();
            charge.cleanup.close();
        } catch (IOException e) {
            LOG.warn("Cannot remove a copy-on-write layer that was dropped; a later launch will try again", e);
        }
        charge.release();
    }

    private void closeWatcher() {
        try {
            if (watcher != null) {
                watcher.close();
            }
        } catch (IOException e) {
            LOG.debug("cannot close the watcher of copy-on-write layers", e);
        }
    }
}
