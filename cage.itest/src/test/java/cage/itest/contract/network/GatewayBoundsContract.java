package cage.itest.contract.network;

import static cage.itest.harness.TakesTurns.Commons.DESCRIPTORS;
import static cage.itest.network.FakeServer.saying;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Network;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.Run;
import cage.itest.harness.TakesTurns;
import cage.itest.model.Footprint;
import cage.itest.network.NetworkBase;
import cage.itest.network.PythonClient;
import java.io.IOException;
import java.io.OutputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.Before;
import org.junit.Test;

/** A sandbox can neither exhaust the gateway nor delay another. */
public class GatewayBoundsContract extends NetworkBase {
    private static final int MOST_CONNECTIONS = 2048;
    private static final int MOST_NAMES = 1024;
    private static final int MOST_LOOKUPS = 4;

    /** As many as the gateway has event loops, so that one shares its loop with the sandbox under test. */
    private static final int NEIGHBOURS = Math.min(4, Runtime.getRuntime().availableProcessors());

    @Before
    public void serveANeighbour() throws IOException {
        internet.tcp("neighbour.test", 443, saying("served"));
    }

    @Test
    public void aSlowReaderHoldsItsServerBackAndNobodyElse() throws Exception {
        long size = 256 * MIB;
        AtomicLong written = new AtomicLong();
        internet.tcp("slow.test", 443, socket -> {
            for (byte[] block = new byte[1 << 16]; written.get() < size; written.addAndGet(block.length)) {
                socket.getOutputStream().write(block);
            }
        });
        internet.tcp("fast.test", 443, socket -> socket.getOutputStream().write(new byte[8 << 20]));
        PythonClient client = client(allowing("*.test"));
        client.run("slow = dial('slow.test'); slow.recv(1, MSG_PEEK)");

        assertThat(client.run("sum(len(hear('fast.test')) for _ in range(8))")).isEqualTo(Long.toString(64 * MIB));
        assertNeighboursAreServed();

        assertThat(written)
                .as("what the kernel's buffers and the gateway's took")
                .hasValueLessThan(64 * MIB);
        assertThat(client.run("sum(iter(lambda into=bytearray(1 << 20): slow.recv_into(into), 0))"))
                .isEqualTo(Long.toString(size));
    }

    @Test
    public void aServerThatDoesNotReadHoldsItsClientBack() throws Exception {
        ServerSocket server = internet.listen("deaf.test", 443);
        PythonClient client = client(allowing("deaf.test"));

        long sent = Long.parseLong(client.run("""
                import select
                connection, sent = dial("deaf.test"), 0
                while sent < 256 << 20 and select.select([], [connection], [], 0.3)[1]:
                    sent += connection.send(bytes(1 << 16), MSG_DONTWAIT)
                connection.shutdown(SHUT_WR)
                print(sent)
                """));

        assertThat(sent).isLessThan(64 * MIB);
        assertNeighboursAreServed();
        assertThat(closing(server.accept()).getInputStream().transferTo(OutputStream.nullOutputStream()))
                .isEqualTo(sent);
    }

    @Test
    public void aResolverThatHangsHoldsUpOnlyTheSandboxThatAsked() throws Exception {
        internet.tcp("203.0.113.1", 443, saying("late"));
        for (int i = 0; i < 40; i++) {
            internet.resolver().set(i + ".hung.test", "203.0.113.1");
            internet.resolver().hang(i + ".hung.test");
        }
        PythonClient client = client(allowing("*.hung.test"));
        client.run("waiting = [dial(f'{i}.hung.test') for i in range(40)]");
        eventually(() -> assertThat(internet.resolver().asked()).hasSize(MOST_LOOKUPS));

        assertNeighboursAreServed();

        assertThat(internet.resolver().asked())
                .filteredOn(name -> name.endsWith(".hung.test"))
                .hasSize(MOST_LOOKUPS);
        internet.resolver().release();
        assertThat(client.run("{rest(connection) for connection in waiting}")).isEqualTo("{'late'}");
    }

    @Test
    public void aSandboxEndsWhileItsLookupHangs() throws Exception {
        internet.resolver().hang("hung.test");
        SandboxProcess sandbox =
                start(allowing("hung.test"), Command.builder("bash", "-c", "cat </dev/tcp/hung.test/443"));
        eventually(() -> assertThat(internet.resolver().asked()).contains("hung.test"));

        sandbox.destroyForcibly();

        assertThat(endOf(sandbox).killed()).isTrue();
        // Nothing can interrupt the lookup, and its thread would outlast this test.
        internet.resolver().release();
    }

    @Test
    @TakesTurns(DESCRIPTORS)
    public void aFloodOfConnectionsMeetsABound() throws Exception {
        ServerSocket server = internet.listen("203.0.113.1", 443);
        List<Socket> arrived = new CopyOnWriteArrayList<>();
        Future<?> acceptor = aside(() -> {
            while (true) {
                Socket socket = closing(server.accept());
                arrived.add(socket);
                socket.getOutputStream().write('!');
            }
        });
        PythonClient client = client(withManyFiles(Network.filtered().hostService("flooded.test:443=203.0.113.1:443")));

        assertThat(client.run("""
                        address, held = gethostbyname("flooded.test"), []
                        def hold():
                            connection = dial(address)
                            assert connection.recv(1) == b"!"
                            held.append(connection)
                        print({attempt(hold) for _ in range(%d)} - {None})
                        """.formatted(MOST_CONNECTIONS + 50))).isEqualTo("{'ECONNRESET'}");

        assertThat(acceptor).isNotDone();
        assertThat(arrived).hasSizeBetween(1000, MOST_CONNECTIONS);
        assertNeighboursAreServed();
        client.run("held.clear()");
        for (Socket socket : arrived) {
            socket.close();
        }
        eventually(() -> assertThat(client.run("hold()")).isEmpty());
    }

    @Test
    public void aFloodOfNamesMeetsABound() throws Exception {
        internet.tcp("first.test", 443, saying("first"));
        PythonClient client = client(allowing("*.test"));
        String first = client.run("gethostbyname('first.test')");

        String given = client.run("""
                answers = {attempt(gethostbyname, f"{i}.test") for i in range(%d)}
                print(sum(answer.startswith("198.") for answer in answers))
                """.formatted(MOST_NAMES + 50));

        assertThat(Integer.parseInt(given)).isEqualTo(MOST_NAMES - 1);
        assertThat(client.hear(first)).isEqualTo("first");
        assertThat(client.hear("first.test")).isEqualTo("first");
        assertNeighboursAreServed();
    }

    @Test
    public void malformedQueriesHarmNobody() throws Exception {
        PythonClient client = client(allowing("neighbour.test"));

        assertThat(client.run("""
                        import random
                        random.seed(1)
                        good = query(b"neighbour.test")
                        packets = [good[:length] for length in range(len(good))]
                        packets += [good[:12] + b"\\xc0\\x0c\\0\\1\\0\\1", good[:4] + b"\\xff" * 8 + good[12:], good + bytes(60000)]
                        packets += [query(b".".join([b"x" * 63] * 9)), good[:2] + b"\\x81\\x80" + good[4:]]
                        packets += [good[:random.randrange(13)] + random.randbytes(random.randrange(600)) for _ in range(200)]
                        def by_stream(data):
                            with create_connection(name_server()) as connection:
                                connection.sendall(data)
                        for packet in packets:
                            attempt(by_stream, struct.pack("!H", len(packet)) + packet)
                            attempt(by_stream, packet)
                        if %s:
                            with socket(type=SOCK_DGRAM) as datagrams:
                                for packet in packets * 10:
                                    datagrams.sendto(packet, name_server())
                        """.formatted(Run.isLandlock() ? "False" : "True")))
                .isEmpty();

        assertNeighboursAreServed();
        eventually(() -> assertThat(client.hear("neighbour.test")).isEqualTo("served"));
        assertThat(internet.resolver().asked()).containsExactly("neighbour.test");
    }

    @Test
    @TakesTurns(DESCRIPTORS)
    public void aThousandIdleConnectionsTakeNoThreadsAndLeaveNoDescriptor() throws Exception {
        ServerSocket server = internet.listen("idle.test", 443);
        assertThat(output(allowing("neighbour.test"), "bash -c 'cat </dev/tcp/neighbour.test/443'"))
                .isEqualTo("served");
        eventually(() -> assertThat(gatewayThreads()).isEmpty());
        Footprint before = Footprint.now();
        PythonClient client = client(withManyFiles(Network.filtered().allow("idle.test")));
        List<Socket> arrived = new ArrayList<>();
        client.run("address = gethostbyname('idle.test'); held = [dial(address)]");
        arrived.add(closing(server.accept()));
        int threads = Thread.getAllStackTraces().size();

        client.begin("held += [dial(address) for _ in range(999)]");
        while (arrived.size() < 1000) {
            arrived.add(closing(server.accept()));
        }

        assertThat(client.result()).isEmpty();
        eventually(() -> assertThat(Thread.getAllStackTraces()).hasSizeLessThanOrEqualTo(threads));
        for (Socket socket : arrived) {
            socket.getOutputStream().write('!');
            socket.close();
        }
        assertThat(client.run("{rest(connection) for connection in held}")).isEqualTo("{'!'}");
        client.end();
        eventually(before::assertNothingWasAdded);
    }

    private static List<String> gatewayThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .filter(name -> name.startsWith("cage-gateway"))
                .toList();
    }

    private SandboxPolicy withManyFiles(Network network) throws IOException {
        return with(network).toBuilder().openFiles(4096).build();
    }

    private void assertNeighboursAreServed() throws Exception {
        for (int i = 0; i < NEIGHBOURS; i++) {
            assertThat(client(allowing("neighbour.test")).hear("neighbour.test"))
                    .isEqualTo("served");
        }
    }
}
