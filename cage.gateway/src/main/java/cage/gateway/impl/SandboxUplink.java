package cage.gateway.impl;

import cage.api.Connection;
import cage.api.HostPath;
import cage.api.SandboxException;
import cage.core.spi.Hatch;
import cage.core.spi.Uplink;
import cage.gateway.keeper.impl.Estate;
import cage.gateway.keeper.impl.Keeper;
import cage.gateway.keeper.impl.OpenFile;
import cage.gateway.keeper.impl.Orders;
import cage.gateway.spi.Vault;
import java.io.IOException;
import java.io.OutputStream;
import java.security.cert.X509Certificate;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides who serves one sandbox: a {@link Shift} in this JVM, a {@link Keeper}, or first one and then the other. */
final class SandboxUplink implements Uplink {
    private static final Logger LOG = LoggerFactory.getLogger(SandboxUplink.class);
    private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

    private final NettyGateway gateway;
    private final Terms terms;

    /** Opening, moving and closing take turns. This is the end of the last, which closing cannot block for. */
    private CompletableFuture<Void> lastTurn = DONE;

    // These belong to whose turn it is.
    private @Nullable Orders orders;
    private @Nullable Shift shift;
    private @Nullable Keeper keeper;
    private boolean outlivesCaller;
    private boolean over;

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
        CompletableFuture<Void> turn = awaitTurn();
        OutputStream log = null;
        try {
            HostPath name = terms.network().log().orElse(null);
            log = name == null ? null : NetworkLog.open(name);
            OpenFile file = name == null ? null : NetworkLog.identify(name);
            Orders given =
                    new Orders(sandbox, hatch, terms.range(), terms.network(), terms.secrets(), terms.vault(), file);
            if (terms.network().ownGateway()) {
                Keeper own = Keeper.prepare(KeeperMain.class, given);
                own.inherit(Estate.NONE);
                keeper = own;
            } else {
                Shift here = new Shift(gateway.admit(this));
                var unused = here.closed().thenRun(() -> gateway.forget(this));
                here.begin(given, Estate.NONE, log, listener);
                log = null;
                shift = here;
            }
            orders = given;
            outlivesCaller = !tied;
        } finally {
            discard(log);
            turn.complete(null);
        }
    }

    @Override
    public CompletableFuture<Void> close(boolean gently) {
        return inTurn(() -> CompletableFuture.allOf(closeShift(gently), keeper == null ? DONE : keeper.end(gently)));
    }

    /** If no keeper can be had, the sandbox is served here for as long as this JVM lives. */
    @Override
    public void handOver() {
        CompletableFuture<Void> turn = awaitTurn();
        try {
            outlivesCaller = true;
            move();
            if (keeper != null) {
                keeper.letGo();
            } else if (shift != null) {
                shift.atSandboxEnd(() -> {
                    var unused = close(true);
                });
            }
        } finally {
            turn.complete(null);
        }
    }

    /** This JVM's gateway is about to go. A sandbox that is not tied to the JVM gets a keeper. */
    void provideForAbsence() {
        CompletableFuture<Void> turn = awaitTurn();
        try {
            if (outlivesCaller) {
                move();
            }
        } finally {
            turn.complete(null);
        }
    }

    /** Cuts what this JVM serves. A keeper goes on. */
    CompletableFuture<Void> closeHere() {
        return inTurn(() -> closeShift(false));
    }

    private CompletableFuture<Void> closeShift(boolean gently) {
        over = true;
        return shift == null ? DONE : shift.close(gently);
    }

    private void move() {
        Orders given = orders;
        Shift here = shift;
        if (given == null
                || here == null
                || keeper != null
                || over
                || given.hatch().init().hasExited()) {
            return;
        }
        Keeper next = null;
        try {
            next = Keeper.prepare(KeeperMain.class, given);
            next.inherit(here.pause());
            keeper = next;
            here.retire();
        } catch (SandboxException | RuntimeException e) {
            if (next != null) {
                next.destroy();
                here.resume();
            }
            if (!given.hatch().init().hasExited()) {
                LOG.warn("The network of the sandbox {} will end with this JVM: {}", given.sandbox(), e.getMessage());
            }
        }
    }

    /** Returns what to complete at the turn's end. */
    private CompletableFuture<Void> awaitTurn() {
        CompletableFuture<Void> turn = new CompletableFuture<>();
        queue(turn).join();
        return turn;
    }

    /** Starts something when its turn has come, and does not wait for that. */
    private CompletableFuture<Void> inTurn(Supplier<CompletableFuture<Void>> work) {
        CompletableFuture<Void> turn = new CompletableFuture<>();
        return queue(turn).thenCompose(none -> {
            try {
                return work.get();
            } finally {
                turn.complete(null);
            }
        });
    }

    private synchronized CompletableFuture<Void> queue(CompletableFuture<Void> turn) {
        CompletableFuture<Void> earlier = lastTurn;
        lastTurn = turn;
        return earlier;
    }

    private static void discard(@Nullable OutputStream log) {
        try {
            if (log != null) {
                log.close();
            }
        } catch (IOException e) {
            LOG.debug("Cannot close a network log", e);
        }
    }
}
