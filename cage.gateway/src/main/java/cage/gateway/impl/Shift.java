package cage.gateway.impl;

import cage.api.Connection;
import cage.api.SandboxException;
import cage.core.spi.Threads;
import cage.gateway.io.impl.Causes;
import cage.gateway.io.impl.Scope;
import cage.gateway.keeper.impl.Estate;
import cage.gateway.keeper.impl.Orders;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The time for which this JVM serves one sandbox. It takes other threads' calls to the thread of the switchboard. */
final class Shift {
    /** After this a sandbox's end waits no longer, not even for a log that is stuck. */
    private static final Duration TIME_TO_CLOSE = Duration.ofSeconds(10);

    private final Scope scope;
    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    // These belong to the scope's thread.
    private @Nullable Reporter reporter;
    private @Nullable Switchboard switchboard;
    private boolean closing;

    Shift(Scope scope) {
        this.scope = scope;
    }

    /** Returns once the sandbox has its network. If this throws, the shift is closed, and the log with it. */
    void begin(Orders orders, Estate estate, @Nullable OutputStream log, Consumer<Connection> listener)
            throws SandboxException {
        try {
            call(() -> {
                reporter = new Reporter(listener, log == null ? null : new NetworkLog(scope, log, orders.sandbox()));
                switchboard = new Switchboard(scope, orders, estate, reporter);
                return switchboard.open();
            });
        } catch (SandboxException e) {
            Threads.await(close(false), Threads.PATIENCE);
            throw e;
        }
    }

    /** Lets new connections wait, and returns what another gateway needs. It must not be closed while that is used. */
    Estate pause() throws SandboxException {
        return call(() -> switchboard().pause());
    }

    void resume() {
        scope.execute(() -> switchboard().resume());
    }

    /** Another gateway has the estate. It closes once its own connections have ended, or the sandbox has. */
    void retire() {
        scope.execute(() -> {
            var unused = switchboard().retire().thenCompose(none -> close(true));
        });
    }

    /** Runs something when the sandbox has ended. */
    void atSandboxEnd(Runnable work) {
        scope.execute(() -> {
            var unused = switchboard().hatchClosed().thenRunAsync(work, scope);
        });
    }

    /** Completes once it holds nothing. */
    CompletableFuture<Void> closed() {
        return closed;
    }

    /** As {@link cage.core.spi.Uplink#close}. A second call can cut a gentle first one short. */
    CompletableFuture<Void> close(boolean gently) {
        scope.execute(() -> {
            if (!closing) {
                closing = true;
                Future<?> deadline = scope.schedule(TIME_TO_CLOSE, this::release);
                var unused = (switchboard == null ? CompletableFuture.completedFuture(null) : switchboard.end(gently))
                        .thenCompose(
                                none -> reporter == null ? CompletableFuture.completedFuture(null) : reporter.close())
                        .whenComplete((none, failure) -> {
                            deadline.cancel(false);
                            release();
                        });
            } else if (!gently && switchboard != null) {
                switchboard.cutAll();
            }
        });
        return closed;
    }

    private void release() {
        scope.close();
        closed.complete(null);
    }

    private Switchboard switchboard() {
        return Objects.requireNonNull(switchboard);
    }

    /** Starts something on the scope's thread, and waits for its result. */
    private <T> T call(Callable<CompletableFuture<T>> work) throws SandboxException {
        CompletableFuture<CompletableFuture<T>> started = new CompletableFuture<>();
        scope.execute(() -> {
            try {
                if (closing) {
                    throw new IOException(NettyGateway.STOPPED);
                }
                started.complete(work.call());
            } catch (Exception | Error e) {
                started.completeExceptionally(e);
            }
        });
        CompletableFuture<T> result = started.thenCompose(steps -> steps);
        if (!Threads.await(result, Threads.PATIENCE)) {
            throw new SandboxException("the sandbox's init did not answer its gateway; it may have been stopped");
        }
        try {
            return result.join();
        } catch (CompletionException e) {
            throw new SandboxException(Causes.describe(e), e.getCause());
        }
    }
}
