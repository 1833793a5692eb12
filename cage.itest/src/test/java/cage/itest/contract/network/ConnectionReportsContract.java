package cage.itest.contract.network;

import static cage.api.Connection.Verdict.ALLOWED;
import static cage.api.Connection.Verdict.DENIED;
import static cage.api.Connection.Verdict.FAILED;
import static cage.itest.network.FakeServer.ECHO;
import static cage.itest.network.FakeServer.saying;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import cage.api.Connection;
import cage.api.Network;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.network.NetworkBase;
import cage.itest.network.PythonClient;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.OptionalInt;
import org.junit.Before;
import org.junit.Test;

/** What listeners and the log are told of each connection. */
public class ConnectionReportsContract extends NetworkBase {
    /** What a reader of version 1 relies on. A star stands for what differs between runs. */
    private static final String VERSION_1 = """
            {"version":1,"time":*,"sandbox":*,"host":"a.test","port":443,"verdict":"allowed","reason":null,"address":"203.0.113.1","sent":5,"received":12,"millis":*,"omitted":0}
            {"version":1,"time":*,"sandbox":*,"host":"other.example.org","port":null,"verdict":"denied","reason":*,"address":null,"sent":0,"received":0,"millis":*,"omitted":0}
            {"version":1,"time":*,"sandbox":*,"host":"a.test","port":80,"verdict":"denied","reason":*,"address":null,"sent":0,"received":0,"millis":*,"omitted":0}
            {"version":1,"time":*,"sandbox":*,"host":"absent.test","port":443,"verdict":"failed","reason":*,"address":null,"sent":0,"received":0,"millis":*,"omitted":0}
            """;

    @Before
    public void serve() throws IOException {
        internet.resolver().set("a.test", "203.0.113.1");
        internet.tcp("203.0.113.1", 443, socket -> {
            socket.getInputStream().readAllBytes();
            saying("twelve bytes").have(socket);
        });
    }

    @Test
    public void listenersHearOfEachInOrderBetweenTheStartAndTheEnd() throws Exception {
        Instant before = Instant.now();

        makeOneOfEachKind(client(allowing("*.test")));

        List<Connection> all = allConnections();
        assertThat(all)
                .extracting(
                        Connection::host, Connection::port, Connection::verdict, Connection::sent, Connection::received)
                .containsExactly(
                        tuple("a.test", OptionalInt.of(443), ALLOWED, 5L, 12L),
                        tuple("other.example.org", OptionalInt.empty(), DENIED, 0L, 0L),
                        tuple("a.test", OptionalInt.of(80), DENIED, 0L, 0L),
                        tuple("absent.test", OptionalInt.of(443), FAILED, 0L, 0L));
        assertThat(all.get(0).address()).contains(InetAddress.getByName("203.0.113.1"));
        assertThat(all).allSatisfy(connection -> {
            assertThat(connection.reason().isPresent())
                    .isEqualTo(!connection.verdict().equals(ALLOWED));
            assertThat(connection.start()).isBetween(before, Instant.now());
            assertThat(connection.duration()).isBetween(Duration.ZERO, Duration.between(before, Instant.now()));
        });
    }

    @Test
    public void aConnectionThatIsOpenAtAKillIsReportedBeforeTheEnd() throws Exception {
        internet.tcp("echo.test", 443, ECHO);
        SandboxProcess sandbox = closing(launcher.start(allowing("echo.test"), PythonClient.command()));
        new PythonClient(sandbox).run("connection = dial('echo.test'); echo(connection)");

        sandbox.destroyForcibly();

        assertThat(allConnections())
                .extracting(Connection::verdict, Connection::sent, Connection::received)
                .containsExactly(tuple(ALLOWED, 5L, 5L));
    }

    @Test
    public void theLogIsAppendedToAndWholeWhenTheOutcomeIsKnown() throws Exception {
        String name = uniqueName();
        SandboxPolicy policy = with(Network.filtered().allow("*.test").log(scratch.resolve("log")));
        Path log = Files.writeString(scratch.resolve("log"), "earlier\n");

        makeOneOfEachKind(new PythonClient(closing(launcher.start(name, policy, PythonClient.command()))));

        assertThat(Files.readString(log)
                        .replaceAll("\"time\":\"\\d{4}-\\d\\d-\\d\\dT[0-9:.]+Z\"", "\"time\":*")
                        .replace("\"" + name + "\"", "*")
                        .replaceAll("\"reason\":\"[^\"]+\"", "\"reason\":*")
                        .replaceAll("\"millis\":\\d+", "\"millis\":*"))
                .isEqualTo("earlier\n" + VERSION_1);
    }

    @Test
    public void aHostileNameStaysText() throws Exception {
        Path log = scratch.resolve("log");
        PythonClient client = client(with(Network.filtered().allow("*.test").log(log)));

        assertThat(client.run("""
                        names = b'a","verdict":"allowed', b"b\\n{}", b"c\\x1b[2J", b"d\\\\", b"e\\r\\x7f"
                        print({exchange(query(name + b".test"))[3] & 15 for name in names})
                        """)).as("the answers' codes").isEqualTo("{3}");
        // These may not even count as queries.
        client.run("for name in b'f\\0', b'f\\xff', 'f\\u202e'.encode(): attempt(exchange, query(name + b'.test'))");
        client.end();

        List<String> hosts = allConnections().stream().map(Connection::host).toList();
        assertThat(hosts).hasSizeBetween(5, 8).allMatch(host -> host.matches("[ -~]+\\.test"));
        assertThat(clientOnHost().run("""
                        import json
                        for line in map(json.loads, open("%s")):
                            print(line["verdict"], line["host"])
                        """.formatted(log)).lines())
                .containsExactlyElementsOf(hosts.stream().map("denied "::concat).toList());
    }

    @Test
    public void aFloodOfRefusalsIsCountedAndHidesNoConnection() throws Exception {
        Path log = scratch.resolve("log");
        PythonClient client = client(with(Network.filtered().allow("a.test").log(log)));

        client.run("""
                with create_connection(name_server()) as connection, connection.makefile("rb") as answers:
                    for i in range(2000):
                        packet = query(b"%d.example.org" % i)
                        connection.sendall(struct.pack("!H", len(packet)) + packet)
                        answers.read(int.from_bytes(answers.read(2), "big"))
                """);
        ask(client);
        client.end();

        List<Connection> all = allConnections();
        assertThat(all)
                .hasSizeBetween(1000, 1999)
                .filteredOn(one -> one.verdict().equals(ALLOWED))
                .hasSize(1);
        assertThat(all.size() + all.stream().mapToLong(Connection::omitted).sum())
                .isEqualTo(2001);
        assertThat(Files.readAllLines(log)).hasSameSizeAs(all);
    }

    @Test
    public void aLogThatCannotBeOpenedFailsTheLaunch() throws Exception {
        Path log = scratch.resolve("absent/log");
        SandboxPolicy policy = with(Network.filtered().log(log));

        assertThat(refusal(policy, sh("touch ran"))).hasMessageContaining(log.toString());

        assertThat(scratch.resolve("ran")).doesNotExist();
        Files.createDirectory(log.getParent());
        output(policy, "touch ran");
    }

    private void makeOneOfEachKind(PythonClient client) throws Exception {
        ask(client);
        awaitConnections(1);
        client.hear("other.example.org");
        client.hear("a.test", 80);
        awaitConnections(3);
        client.hear("absent.test");
        client.end();
    }

    private static void ask(PythonClient client) throws IOException {
        assertThat(client.run("""
                        with dial("a.test") as connection:
                            connection.sendall(b"five\\n")
                            connection.shutdown(SHUT_WR)
                            print(rest(connection))
                        """)).isEqualTo("twelve bytes");
    }
}
