package cage.core.launch.impl;

import cage.api.Command;
import cage.api.Connection;
import cage.api.Outcome;
import cage.api.SandboxEvent;
import cage.api.SandboxException;
import cage.api.SandboxListener;
import cage.api.SandboxPolicy;
import cage.core.sandbox.impl.MainCommand;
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

/** Tells the log and the listeners of launches. */
final class Events implements Closeable {
    private record Event(String name, String backend, SandboxPolicy policy, Optional<Command> command)
            implements SandboxEvent {}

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

    /** Returns what tells of one launch. */
    Announcer about(String name, SandboxPolicy policy, @Nullable Command command) {
        return new Announcer(new Event(name, backend, policy, Optional.ofNullable(command)));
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

    private void tell(Consumer<SandboxListener> news) {
        tell(news, MOST_WAITING);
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

    /** Tells of one launch. What it was told goes to the listeners, and never back to the launch. */
    final class Announcer implements MainCommand.Observer {
        private final Event event;

        private Announcer(Event event) {
            this.event = event;
        }

        @Override
        public void started() {
            LOG.debug(
                    "Started {} on {}: {}",
                    event.name(),
                    backend,
                    event.command().orElse(null));
            tell(listener -> listener.started(event));
        }

        /** A sandbox can make any number, so they leave room for the news of starts and ends. */
        @Override
        public void connection(Connection connection) {
            LOG.debug("{}: {}", event.name(), connection);
            tell(listener -> listener.connection(event, connection), MOST_WAITING / 2);
        }

        void failed(SandboxException failure) {
            LOG.debug("Could not start {} on {}: {}", event.name(), backend, failure.getMessage());
            tell(listener -> listener.failed(event, failure));
        }

        @Override
        public void ended(Outcome outcome) {
            LOG.debug("{} ended: {}; {}", event.name(), outcome, outcome.usage());
            tell(listener -> listener.ended(event, outcome));
        }
    }
}
