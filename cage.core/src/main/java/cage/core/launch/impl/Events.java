package cage.core.launch.impl;

import cage.api.Command;
import cage.api.SandboxException;
import cage.api.SandboxListener;
import cage.api.SandboxPolicy;
import cage.core.sandbox.impl.Owner;
import cage.core.spi.Extensions;
import java.io.Closeable;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries news to the listeners, on a thread of its own. */
final class Events implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Events.class);
    private static final int MOST_WAITING = 10_000;

    private final String backend;
    private final Extensions extensions;
    private final Worker worker;
    private final AtomicBoolean dropping = new AtomicBoolean();
    private volatile boolean closed;

    Events(String backend, Extensions extensions, BooleanSupplier resting) {
        this.backend = backend;
        this.extensions = extensions;
        worker = new Worker(backend + "-listeners", MOST_WAITING, resting);
    }

    /** Finds the listeners on the launching thread, so that the driver's never runs their constructors. */
    void prepare() throws SandboxException {
        if (!extensions.listeners().isEmpty()) {
            worker.start();
        }
    }

    /** Returns what tells of one command. */
    Announcer about(String name, Owner owner, SandboxPolicy policy, @Nullable Command command) {
        return new Announcer(
                this, new Announcer.Subject(name, backend, owner.bundle(), policy, Optional.ofNullable(command)));
    }

    /** Gives the listeners a moment to catch up. */
    void drain() {
        worker.drain();
    }

    @Override
    public void close() {
        closed = true;
        worker.close();
    }

    void tell(Consumer<SandboxListener> news) {
        tell(news, MOST_WAITING);
    }

    /** For news that is the first to be dropped. */
    void tellIfQuiet(Consumer<SandboxListener> news) {
        tell(news, MOST_WAITING / 2);
    }

    private void tell(Consumer<SandboxListener> news, int mostWaiting) {
        List<SandboxListener> listeners = extensions.listeners();
        if (closed || listeners.isEmpty()) {
            return;
        }
        boolean dropped = worker.waiting() >= mostWaiting
                || !worker.offer(() -> listeners.forEach(listener -> call(listener, news)));
        if (dropping.getAndSet(dropped) != dropped && dropped) {
            LOG.warn("Events are being dropped, because a listener is {} events behind", mostWaiting);
        }
    }

    private static void call(SandboxListener listener, Consumer<SandboxListener> news) {
        try {
            news.accept(listener);
        } catch (RuntimeException | Error e) {
            LOG.warn("The listener {} threw", listener.getClass().getName(), e);
        }
    }
}
