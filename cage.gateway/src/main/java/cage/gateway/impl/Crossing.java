package cage.gateway.impl;

import cage.api.Connection;
import cage.gateway.io.impl.Causes;
import cage.gateway.io.impl.Dialer;
import cage.gateway.io.impl.Relay;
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
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One connection through the gateway, from its arrival to its report. */
final class Crossing {
    private static final Duration PROXY_PATIENCE = Duration.ofSeconds(30);
    private static final Duration SILENCE = Duration.ofSeconds(5);

    private final Watched arrival;
    private final Connection.Builder report;
    private final Connection.Verdict success;
    private final long start = System.nanoTime();
    private final CompletableFuture<Connection> result = new CompletableFuture<>();

    /** The step that is under way until there is a relay. */
    private CompletableFuture<?> step = new CompletableFuture<>();

    private @Nullable Relay relay;
    private Route.@Nullable Detour detour;
    private boolean draining;

    Crossing(Watched arrival, String name, int port, Connection.Verdict success) {
        this.arrival = arrival;
        this.success = success;
        report = Connection.builder(name, success).port(port);
    }

    /** Leads a sandbox's connection to its server, by a route that takes blocking calls to find. */
    void leave(Callable<Route> finder) {
        then(arrival.scope().errand(finder), route -> {
            detour = route.detour();
            then(Dialer.dial(arrival.scope(), route.addresses()), outside -> {
                noteAddress(outside);
                Relay fresh = new Relay(arrival, outside, route.stages());
                relay(fresh);
                if (!fresh.wasReady()) {
                    cutUnless(fresh::wasReady, fresh, PROXY_PATIENCE, new IOException("it did not answer in time"));
                } else if (route.ifSilent() != null) {
                    cutUnless(() -> fresh.sent() > 0, fresh, SILENCE, new DeniedException(route.ifSilent()));
                }
            });
        });
    }

    private void cutUnless(BooleanSupplier done, Relay watched, Duration patience, IOException cause) {
        Future<?> deadline = arrival.scope().schedule(patience, () -> {
            if (!done.getAsBoolean()) {
                watched.cut(cause);
            }
        });
        var unused = result.thenRun(() -> deadline.cancel(false));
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

    /** Resets it, unless it has ended. */
    void end(Throwable cause) {
        detour = null;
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
            stepEnded(failure);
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
        var unused = fresh.start().whenComplete((none, failure) -> stepEnded(failure));
        if (draining) {
            fresh.drain();
        }
    }

    /** Until a way has opened nothing is read from the sandbox, so another can take its place. */
    private void stepEnded(@Nullable Throwable failure) {
        Route.Detour next = relay != null && relay.wasReady() ? null : detour;
        detour = null;
        if (next != null && failure != null && Causes.unwrap(failure) instanceof IOException cause) {
            relay = null;
            leave(() -> next.after(cause));
        } else {
            finish(failure);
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
