package cage.core.sandbox.impl;

import cage.api.Connection;
import cage.api.SandboxException;
import cage.core.spi.Hatch;
import cage.core.spi.Uplink;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One sandbox's use of its uplink. It keeps the gateway's news between the sandbox's start and its end. */
final class NetworkLink {
    private static final int MOST_DENIED_HOSTS = 16;

    private final Uplink uplink;
    private final Set<String> deniedHosts = new LinkedHashSet<>();

    /** Completes with whether the uplink has opened. */
    private CompletableFuture<Boolean> opened = CompletableFuture.completedFuture(false);

    private boolean over;
    private List<MainCommand.Observer> observers = List.of();

    /** Null once the observers know that the command has started. */
    private @Nullable List<Connection> early = new ArrayList<>();

    NetworkLink(Uplink uplink) {
        this.uplink = uplink;
    }

    /** Does nothing for a sandbox that has ended. */
    void open(MainCommand main, Hatch hatch, boolean tied) throws SandboxException {
        CompletableFuture<Boolean> opening = new CompletableFuture<>();
        synchronized (this) {
            if (over) {
                return;
            }
            opened = opening;
            observers = main.observers();
        }
        try {
            uplink.open(main.name(), hatch, tied, this::tell);
            opening.complete(true);
        } finally {
            opening.complete(false);
        }
    }

    synchronized void commandStarted() {
        List<Connection> held = early;
        early = null;
        if (held != null) {
            held.forEach(this::tell);
        }
    }

    /** Completes as {@link Uplink#close} says. */
    CompletableFuture<Void> close(boolean gently) {
        return end().thenCompose(isOpen -> isOpen ? uplink.close(gently) : CompletableFuture.completedFuture(null));
    }

    /** As {@link cage.api.Outcome#deniedHosts}. */
    synchronized List<String> deniedHosts() {
        return List.copyOf(deniedHosts);
    }

    void handOver() {
        if (end().join()) {
            uplink.handOver();
        }
    }

    private synchronized CompletableFuture<Boolean> end() {
        over = true;
        return opened;
    }

    private synchronized void tell(Connection connection) {
        if (connection.verdict().equals(Connection.Verdict.DENIED) && deniedHosts.size() < MOST_DENIED_HOSTS) {
            deniedHosts.add(connection.host()
                    + (connection.port().isPresent() ? ":" + connection.port().getAsInt() : ""));
        }
        if (early != null) {
            early.add(connection);
        } else {
            observers.forEach(observer -> observer.connection(connection));
        }
    }
}
