package cage.gateway.io.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.gateway.natives.impl.Transport;
import io.netty.channel.unix.Socket;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** An unconnected socket is always ready, which stands here for a connection that is always busy. */
@Timeout(60)
class RotaTest {
    private static final int BUSY = 200;

    @Test
    void aCrowdOfBusySocketsStarvesNeitherANeighbourNorEachOther() throws Exception {
        Transport.load();
        Loops loops = new Loops(1, () -> {});
        Scope crowd = loops.open();
        Scope neighbour = loops.open();
        Set<Integer> served = new HashSet<>();
        AtomicInteger inARow = new AtomicInteger();
        AtomicInteger mostInARow = new AtomicInteger();
        CompletableFuture<Integer> allServed = new CompletableFuture<>();

        crowd.execute(() -> {
            whenReady(neighbour, () -> inARow.set(0));
            IntStream.range(0, BUSY)
                    .forEach(number -> whenReady(crowd, () -> {
                        LockSupport.parkNanos(500_000);
                        mostInARow.accumulateAndGet(inARow.incrementAndGet(), Math::max);
                        if (served.add(number) && served.size() == BUSY) {
                            allServed.complete(mostInARow.get());
                        }
                    }));
        });

        assertThat(allServed.get()).isLessThan(BUSY / 4);
        CompletableFuture.runAsync(crowd::close, crowd)
                .thenRunAsync(neighbour::close, neighbour)
                .get();
        loops.close();
    }

    private static void whenReady(Scope scope, Runnable work) {
        Watched.Handler handler = new Watched.Handler() {
            @Override
            public void ready(boolean readable, boolean writable) {
                work.run();
            }

            @Override
            public void failed(Throwable cause) {
                throw new AssertionError(cause);
            }
        };
        new Watched(scope, Socket.newSocketStream()).await(handler, true, false);
    }
}
