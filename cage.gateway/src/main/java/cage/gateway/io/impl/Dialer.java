package cage.gateway.io.impl;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Connects to the first of a server's addresses that answers. One that is slow gets the next as a rival (RFC 8305). */
public final class Dialer {
    /** Gives an unconnected socket for an address. */
    public interface Source {
        CompletableFuture<Watched> socketFor(InetAddress address) throws IOException;
    }

    private static final Duration HEAD_START = Duration.ofMillis(250);
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final int MOST_RIVALS = 4;

    private final Scope scope;
    private final Source source;
    private final Queue<InetSocketAddress> untried;
    private final Deque<Attempt> attempts = new ArrayDeque<>();
    private final CompletableFuture<Watched> result = new CompletableFuture<>();
    private @Nullable Future<?> rival;

    private Dialer(Scope scope, Source source, List<InetSocketAddress> addresses) {
        this.scope = scope;
        this.source = source;
        untried = new ArrayDeque<>(addresses);
    }

    /** Tries at least one address, in the host's network. Completing the result ends all attempts. */
    public static CompletableFuture<Watched> dial(Scope scope, List<InetSocketAddress> addresses) {
        return dial(scope, addresses, address -> {
            Watched socket = new Watched(scope, Streams.forAddress(address));
            return CompletableFuture.completedFuture(socket);
        });
    }

    /** The same with sockets from elsewhere. */
    public static CompletableFuture<Watched> dial(Scope scope, List<InetSocketAddress> addresses, Source source) {
        Dialer dialer = new Dialer(scope, source, addresses);
        dialer.tryNext();
        if (!dialer.result.isDone()) {
            Future<?> deadline = scope.schedule(
                    PATIENCE,
                    () -> dialer.result.completeExceptionally(
                            new IOException("no answer in " + PATIENCE.toSeconds() + " seconds")));
            var unused = dialer.result.whenComplete((socket, failure) -> {
                deadline.cancel(false);
                dialer.cancelRival();
                List.copyOf(dialer.attempts).forEach(Attempt::close);
            });
        }
        return dialer.result;
    }

    private void tryNext() {
        cancelRival();
        if (attempts.size() == MOST_RIVALS || (!attempts.isEmpty() && !scope.hasRoom())) {
            attempts.getFirst().close();
        }
        Attempt attempt = new Attempt(untried.remove());
        attempts.add(attempt);
        attempt.begin();
        if (attempts.contains(attempt) && !untried.isEmpty()) {
            rival = scope.schedule(HEAD_START, this::tryNext);
        }
    }

    private void cancelRival() {
        if (rival != null) {
            rival.cancel(false);
        }
    }

    private final class Attempt implements Watched.Handler {
        private final InetSocketAddress address;
        private @Nullable Watched watched;

        Attempt(InetSocketAddress address) {
            this.address = address;
        }

        void begin() {
            try {
                var unused = source.socketFor(address.getAddress()).whenComplete(this::connect);
            } catch (IOException e) {
                failed(e);
            }
        }

        private void connect(@Nullable Watched given, @Nullable Throwable failure) {
            watched = given;
            try {
                if (!attempts.contains(this)) {
                    close();
                } else if (given == null) {
                    failed(Objects.requireNonNull(failure));
                } else {
                    Streams.prepare(given.socket());
                    Streams.keepAlive(given.socket());
                    given.socket().connect(address);
                    // A server on this machine has answered already.
                    if (!finishes(given)) {
                        given.await(this, false, true);
                    }
                }
            } catch (IOException | RuntimeException e) {
                failed(e);
            }
        }

        @Override
        public void ready(boolean readable, boolean writable) throws IOException {
            finishes(Objects.requireNonNull(watched));
        }

        private boolean finishes(Watched given) throws IOException {
            given.socket().finishConnect();
            if (given.socket().remoteAddress() == null) {
                return false;
            }
            attempts.remove(this);
            given.await(this, false, false);
            result.complete(given);
            return true;
        }

        @Override
        public void failed(Throwable cause) {
            close();
            if (!untried.isEmpty() && !result.isDone()) {
                tryNext();
            } else if (attempts.isEmpty()) {
                result.completeExceptionally(cause);
            }
        }

        void close() {
            attempts.remove(this);
            if (watched != null) {
                watched.close();
            }
        }
    }
}
