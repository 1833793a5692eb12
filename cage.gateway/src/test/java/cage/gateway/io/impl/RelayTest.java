package cage.gateway.io.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.gateway.natives.impl.Transport;
import cage.gateway.spi.DeniedException;
import cage.gateway.spi.Stage;
import io.netty.buffer.ByteBuf;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A relay between two real sockets on loopback. The test plays both the program and its server. */
@Timeout(60)
class RelayTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private Loops loops;
    private Scope scope;
    private Socket program;
    private Socket server;
    private Relay relay;
    private CompletableFuture<Void> result;

    @BeforeEach
    void start() throws Exception {
        Transport.load();
        loops = new Loops(1, () -> {});
        scope = loops.open();
    }

    @AfterEach
    void stop() throws Exception {
        program.close();
        server.close();
        CompletableFuture.runAsync(scope::close, scope).get();
        assertThat(backlog()).isZero();
        loops.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aHalfCloseLeavesTheOtherWayOpen(boolean programFirst) throws Exception {
        connect();
        Socket first = programFirst ? program : server;
        Socket second = programFirst ? server : program;

        first.getOutputStream().write(new byte[] {1, 2, 3});
        first.shutdownOutput();
        assertThat(second.getInputStream().readAllBytes()).containsExactly(1, 2, 3);
        second.getOutputStream().write(4);
        second.close();

        assertThat(first.getInputStream().readAllBytes()).containsExactly(4);
        result.get();
        assertThat(List.of(relay.sent(), relay.received())).isEqualTo(programFirst ? List.of(3L, 1L) : List.of(1L, 3L));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aResetPassesAsOneAfterItsBytes(boolean fromProgram) throws Exception {
        connect();
        Socket cutter = fromProgram ? program : server;
        InputStream other = (fromProgram ? server : program).getInputStream();

        cutter.getOutputStream().write(7);
        cutter.setSoLinger(true, 0);
        cutter.close();

        assertThatThrownBy(result::get).hasMessageContaining("reset");
        assertThat(other.read()).isEqualTo(7);
        assertThatThrownBy(other::read).isInstanceOf(SocketException.class);
    }

    @Test
    void aSlowReaderGetsEveryByteAndCostsOneRead() throws Exception {
        connect();
        byte[] data = new byte[32 << 20];
        new Random(1).nextBytes(data);
        CompletableFuture<Void> sent = CompletableFuture.runAsync(() -> send(server, data));

        awaitBacklog();
        ByteArrayOutputStream got = new ByteArrayOutputStream();
        for (byte[] part; (part = program.getInputStream().readNBytes(50_000)).length > 0; ) {
            got.write(part);
            assertThat(backlog()).isLessThanOrEqualTo(Loop.LARGEST_READ);
        }

        sent.get();
        assertThat(Arrays.mismatch(got.toByteArray(), data)).isEqualTo(-1);
    }

    @Test
    void bothWaysCanBeFullAtOnce() throws Exception {
        connect();
        byte[] data = new byte[24 << 20];
        new Thread(() -> send(server, data)).start();
        new Thread(() -> send(program, data)).start();
        awaitBacklog();

        assertThat(server.getInputStream().transferTo(OutputStream.nullOutputStream()))
                .isEqualTo(data.length);
        assertThat(program.getInputStream().transferTo(OutputStream.nullOutputStream()))
                .isEqualTo(data.length);
        result.get();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aResetReachesAWriterThatIsNotReading(boolean fromProgram) throws Exception {
        connect();
        Socket cutter = fromProgram ? program : server;
        byte[] data = new byte[64 << 20];
        CompletableFuture<Void> other =
                CompletableFuture.runAsync(() -> send(fromProgram ? server : program, data), own());
        CompletableFuture.runAsync(() -> send(cutter, data), own());
        awaitBacklog();
        Thread.sleep(300);

        cutter.setSoLinger(true, 0);
        cutter.close();

        other.handle((none, failure) -> null).get();
        assertThatThrownBy(
                        () -> (fromProgram ? server : program).getInputStream().readAllBytes())
                .isInstanceOf(SocketException.class);
    }

    @Test
    void aHalfCloseAfterAResetIsNoFaultOfTheGateway() throws Exception {
        connect();
        server.shutdownOutput();
        assertThat(program.getInputStream().read()).isEqualTo(-1);
        server.setSoLinger(true, 0);
        server.close();
        program.shutdownOutput();

        assertThatThrownBy(result::get).cause().isInstanceOf(IOException.class);
    }

    @Test
    void aDrainedRelayDeliversAllAndWaitsForNoAnswer() throws Exception {
        connect();
        byte[] data = new byte[8 << 20];
        new Thread(() -> send(program, data)).start();
        scope.execute(relay::drain);

        assertThat(server.getInputStream().transferTo(OutputStream.nullOutputStream()))
                .isEqualTo(data.length);
        result.get();
    }

    @Test
    void aStageThatThrowsResetsBothSidesAndIsClosedOnce() throws Exception {
        AtomicInteger closed = new AtomicInteger();
        connect(new Stage() {
            @Override
            public void fromSandbox(ByteBuf bytes) throws IOException {
                throw new DeniedException("not this");
            }

            @Override
            public void close() {
                closed.incrementAndGet();
            }
        });

        program.getOutputStream().write(1);

        assertThatThrownBy(result::get).cause().isInstanceOf(DeniedException.class);
        assertThatThrownBy(server.getInputStream()::read).isInstanceOf(SocketException.class);
        assertThatThrownBy(program.getInputStream()::read).isInstanceOf(SocketException.class);
        assertThat(closed).hasValue(1);
    }

    private void connect(Stage... stages) throws Exception {
        try (ServerSocket listener = new ServerSocket(0, 2, LOOPBACK)) {
            Watched inside = dial(listener);
            program = listener.accept();
            Watched outside = dial(listener);
            server = listener.accept();
            result = CompletableFuture.supplyAsync(
                            () -> {
                                relay = new Relay(inside, outside, List.of(stages));
                                return relay.start();
                            },
                            scope)
                    .get();
        }
    }

    private Watched dial(ServerSocket listener) throws Exception {
        List<InetSocketAddress> address = List.of(new InetSocketAddress(LOOPBACK, listener.getLocalPort()));
        return CompletableFuture.supplyAsync(() -> Dialer.dial(scope, address), scope)
                .get()
                .get();
    }

    private static Executor own() {
        return work -> new Thread(work).start();
    }

    private void awaitBacklog() throws Exception {
        while (backlog() == 0) {
            Thread.sleep(1);
        }
    }

    private long backlog() throws Exception {
        return CompletableFuture.supplyAsync(scope::backlog, scope).get();
    }

    private static void send(Socket socket, byte[] data) {
        try {
            socket.getOutputStream().write(data);
            socket.shutdownOutput();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
