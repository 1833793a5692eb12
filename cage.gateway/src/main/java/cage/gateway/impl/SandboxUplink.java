package cage.gateway.impl;

import cage.api.Connection;
import cage.api.HostPath;
import cage.api.SandboxException;
import cage.core.spi.Hatch;
import cage.core.spi.Threads;
import cage.core.spi.Uplink;
import cage.gateway.io.impl.Causes;
import cage.gateway.io.impl.Scope;
import cage.gateway.spi.Vault;
import java.io.IOException;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes the core's calls for one sandbox to the thread of its session. */
final class SandboxUplink implements Uplink {
    /** After this a sandbox's end waits no longer, not even for a log that is stuck. */
    private static final Duration TIME_TO_CLOSE = Duration.ofSeconds(10);

    private final NettyGateway gateway;
    private final Terms terms;
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private volatile @Nullable Scope scope;

    // These belong to the scope's thread.
    private @Nullable Journal journal;
    private @Nullable Session session;
    private boolean closing;

    SandboxUplink(NettyGateway gateway, Terms terms) {
        this.gateway = gateway;
        this.terms = terms;
    }

    @Override
    public Map<String, String> placeholders() {
        return terms.vault() == null ? Map.of() : terms.vault().placeholders();
    }

    @Override
    public Optional<X509Certificate> authority() {
        return Optional.ofNullable(terms.vault()).map(Vault::authority);
    }

    @Override
    public void open(String sandbox, Hatch hatch, boolean tied, Consumer<Connection> listener) throws SandboxException {
        Scope own = gateway.admit(this);
        scope = own;
        CompletableFuture<Object> opened = new CompletableFuture<>();
        try {
            HostPath log = terms.network().log().orElse(null);
            Journal book =
                    new Journal(listener, log == null ? null : new NetworkLog(own, NetworkLog.open(log), sandbox));
            own.execute(() -> start(own, hatch, book, opened));
            if (!Threads.await(opened, Threads.PATIENCE)) {
                throw new SandboxException("the sandbox's init did not answer its gateway; it may have been stopped");
            }
            opened.join();
        } catch (SandboxException | CompletionException e) {
            Threads.await(close(false), Threads.PATIENCE);
            throw e instanceof SandboxException known ? known : new SandboxException(Causes.describe(e), e.getCause());
        }
    }

    private void start(Scope own, Hatch hatch, Journal book, CompletableFuture<Object> opened) {
        journal = book;
        try {
            if (closing) {
                throw new IOException(NettyGateway.STOPPED);
            }
            session = new Session(own, terms, hatch, List.of(), book);
            var unused = session.open().whenComplete((none, failure) -> {
                if (failure == null) {
                    opened.complete(true);
                } else {
                    opened.completeExceptionally(failure);
                }
            });
        } catch (IOException | RuntimeException | Error e) {
            opened.completeExceptionally(e);
        }
    }

    @Override
    public CompletableFuture<Void> close(boolean gently) {
        Scope own = scope;
        if (own == null) {
            return CompletableFuture.completedFuture(null);
        }
        own.execute(() -> {
            if (!closing) {
                closing = true;
                Future<?> deadline = own.schedule(TIME_TO_CLOSE, () -> release(own));
                var unused = (session == null ? CompletableFuture.completedFuture(null) : session.end(gently))
                        .thenCompose(
                                none -> journal == null ? CompletableFuture.completedFuture(null) : journal.close())
                        .whenComplete((none, failure) -> {
                            deadline.cancel(false);
                            release(own);
                        });
            }
        });
        return closed;
    }

    /** Goes on serving it for as long as this JVM can. */
    @Override
    public void handOver() {
        Scope own = Objects.requireNonNull(scope);
        own.execute(() -> {
            var unused = Objects.requireNonNull(session).hatchClosed().thenRun(() -> close(true));
        });
    }

    private void release(Scope own) {
        own.close();
        gateway.forget(this);
        closed.complete(null);
    }
}
