package cage.core.history.impl;

import cage.api.NoSuchSandboxException;
import cage.api.Outcome;
import cage.api.SandboxException;
import cage.core.names.impl.Lookup;
import cage.core.spi.Driver;
import cage.core.spi.Errno;
import cage.core.spi.Peer;
import cage.core.spi.ProcessId;
import cage.core.spi.SystemCallException;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * One wait for the end of the sandbox that has a name. It hears of it from this JVM if that follows the sandbox, else
 * from the init, and else from the {@link Past}. It never connects to the name socket of a running sandbox.
 */
public final class Vigil {
    /** Returns a backend's driver, and throws once that has stopped. */
    public interface Backend {
        Driver driver() throws SandboxException;
    }

    /** A driver's waits cannot be interrupted, so they are cut into these. */
    private static final long SLICE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Backend backend;
    private final Lookup lookup;
    private final String name;
    private final long timeoutNanos;
    private final long startNanos = System.nanoTime();

    /** Starts the clock. */
    public Vigil(Backend backend, String name, Duration timeout) throws SandboxException {
        this.backend = backend;
        this.name = name;
        lookup = new Lookup(backend.driver());
        timeoutNanos = Math.max(0, TimeUnit.NANOSECONDS.convert(timeout));
    }

    /** Returns the outcome, or empty once the time is up. */
    public Optional<Outcome> await() throws IOException, InterruptedException {
        for (long pause = FIRST_PAUSE_NANOS; ; pause = Math.min(2 * pause, SLICE_NANOS)) {
            checkInterrupt();
            Optional<Outcome> outcome = attempt();
            if (outcome.isPresent() || left() == 0) {
                return outcome;
            }
            TimeUnit.NANOSECONDS.sleep(Math.min(pause, left()));
        }
    }

    /** Returns empty if the time is up, or if it is to be tried again. */
    private Optional<Outcome> attempt() throws IOException, InterruptedException {
        var own = Trace.endOf(name);
        if (own.isPresent()) {
            return hear(own.get());
        }
        try (Peer peer = lookup.dialEnd(name).orElse(null)) {
            if (peer != null) {
                return hear(peer);
            }
        } catch (SystemCallException e) {
            if (e.errno() != Errno.EAGAIN) {
                throw e;
            }
            // Its supervisor is stopped, and earlier waits have filled this backlog.
            if (lookup.isHeld(name)) {
                return Optional.empty();
            }
        }
        if (lookup.isOfFirstRelease(name)) {
            throw new SandboxException("cannot wait for the sandbox " + name + ": an earlier release of cage started"
                    + " it, whose sandboxes tell only their caller how they end; ps shows whether it still runs");
        }
        try {
            return new Past(lookup).outcomeOf(name);
        } catch (NoSuchSandboxException e) {
            // A sandbox may have taken the name since it was dialled.
            if (lookup.isHeld(name) || Trace.endOf(name).isPresent()) {
                return Optional.empty();
            }
            throw e;
        }
    }

    private Optional<Outcome> hear(CompletableFuture<Optional<Outcome>> end) throws InterruptedException {
        try {
            return end.get(left(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException | ExecutionException e) {
            return Optional.empty();
        }
    }

    private Optional<Outcome> hear(Peer peer) throws IOException, InterruptedException {
        Optional<ProcessId> supervisor = ProcessId.of(peer.pid());
        Life unheard = Life.unheard(name, Lookup.featuresOf(peer.pid()));
        byte[] bytes;
        while ((bytes = peer.reply(slice()).orElse(null)) == null) {
            checkInterrupt();
            backend.driver();
            if (left() == 0) {
                return Optional.empty();
            }
        }
        Life.Account account = Life.read(name, bytes).orElse(new Life.Account(unheard, bytes.length == 0));
        Life life = account.life();
        if (life.outcome().isPresent() || !account.whole()) {
            return life.outcome();
        }
        // The connection also ends if the backend's helper dies. Otherwise the supervisor has been killed.
        if (supervisor.isPresent() ? !awaitRemains(supervisor.get()) : lookup.isHeld(name)) {
            return Optional.empty();
        }
        return new Past(lookup).witnessKill(name, life.started()).or(life.killedNow()::outcome);
    }

    /** Returns whether the supervisor has gone with all its processes, or false at once if it still serves. */
    private boolean awaitRemains(ProcessId supervisor) throws IOException, InterruptedException {
        while (!backend.driver().awaitExit(supervisor, slice())) {
            checkInterrupt();
            if (left() == 0 || lookup.isHeld(name)) {
                return false;
            }
        }
        return lookup.awaitRelease(name, supervisor);
    }

    private long left() {
        return Math.max(0, timeoutNanos - (System.nanoTime() - startNanos));
    }

    private Duration slice() {
        return Duration.ofNanos(Math.min(SLICE_NANOS, left()));
    }

    private static void checkInterrupt() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }
}
