package cage.gateway.impl;

import cage.api.Connection;
import cage.gateway.io.impl.Causes;
import cage.gateway.io.impl.Dialer;
import cage.gateway.io.impl.Relay;
import cage.gateway.io.impl.Scope;
import cage.gateway.io.impl.Watched;
import cage.gateway.route.impl.Route;
import cage.gateway.spi.DeniedException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One connection through the gateway, from its arrival to its report. */
final class Crossing {
    private final Watched arrival;
    private final Connection.Builder report;
    private final Connection.Verdict success;
    private final long start = System.nanoTime();
    private final CompletableFuture<Connection> result = new CompletableFuture<>();

    /** The step that is under way until there is a relay. */
    private CompletableFuture<?> step = new CompletableFuture<>();

    private @Nullable Relay relay;
    private boolean draining;

    Crossing(Watched arrival, String name, int port, Connection.Verdict success) {
        this.arrival = arrival;
        this.success = success;
        report = Connection.builder(name, success).port(port);
    }

    /** Leads a sandbox's connection to its server, by a route that takes blocking calls to find. */
    void leave(Callable<Route> finder) {
        Scope scope = arrival.scope();
        then(
                scope.errand(finder),
                route -> then(Dialer.dial(scope, route.addresses()), outside -> {
                    noteAddress(outside);
                    relay(new Relay(arrival, outside, route.stages()));
                }));
    }

    /** Leads a published port's connection to one of these addresses in the sandbox. */
    void enter(List<InetSocketAddress> addresses, Dialer.Source sockets) {
        noteAddress(arrival);
        then(Dialer.dial(arrival.scope(), addresses, sockets), inside -> relay(new Relay(inside, arrival, List.of())));
    }

    /** Completes with its report, and never fails. */
    CompletableFuture<Connection> result() {
        return result;
    }

    /** The sandbox has ended. One that has waited for its server for longer than this is given up. */
    void drain(Duration patience) {
        draining = true;
        if (relay != null && relay.wasReady()) {
            relay.drain();
        } else {
            Future<?> deadline = arrival.scope().schedule(patience.minusNanos(System.nanoTime() - start), () -> {
                if (relay == null || !relay.wasReady()) {
                    end(new IOException("the sandbox ended before the server had answered"));
                }
            });
            var unused = result.thenRun(() -> deadline.cancel(false));
            if (relay != null) {
                relay.drain();
            }
        }
    }

    /** Resets it, unless it has ended. */
    void end(Throwable cause) {
        if (relay != null) {
            relay.cut(cause);
        } else {
            step.completeExceptionally(cause);
            finish(cause);
        }
    }

    private <T> void then(CompletableFuture<T> next, Consumer<T> use) {
        step = next;
        var unused = next.thenAccept(use).exceptionally(failure -> {
            finish(failure);
            return null;
        });
    }

    private void noteAddress(Watched other) {
        InetSocketAddress address = other.socket().remoteAddress();
        if (address != null) {
            report.address(address.getAddress());
        }
    }

    private void relay(Relay fresh) {
        relay = fresh;
        var unused = fresh.start().whenComplete((none, failure) -> finish(failure));
        if (draining) {
            fresh.drain();
        }
    }

    private void finish(@Nullable Throwable failure) {
        if (result.isDone()) {
            return;
        }
        arrival.close();
        if (relay != null) {
            report.sent(relay.sent()).received(relay.received());
        }
        if (failure != null) {
            boolean reached = relay != null && relay.wasReady();
            report.reason(Causes.describe(failure)).verdict(reached ? success : Connection.Verdict.FAILED);
            if (Causes.unwrap(failure) instanceof DeniedException denial) {
                report.verdict(Connection.Verdict.DENIED);
                denial.address().ifPresent(report::address);
            }
        }
        result.complete(
                report.duration(Duration.ofNanos(System.nanoTime() - start)).build());
    }
}
