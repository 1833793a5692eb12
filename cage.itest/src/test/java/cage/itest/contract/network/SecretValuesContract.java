package cage.itest.contract.network;

import static cage.itest.network.FakeInternet.reply;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.Connection;
import cage.api.Network;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.cli.Typed;
import cage.itest.network.StagedKeys;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.zip.GZIPOutputStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.Before;
import org.junit.Test;

/** A secret's value reaches its host, and nothing that a sandbox or its watchers can read. */
public class SecretValuesContract extends SecretBase {
    @Before
    public void needCurl() {
        assumeProgram("curl");
    }

    @Test
    public void anEchoIsMaskedInHeadersInTheBodyAndInBasicCredentials() throws Exception {
        internet.https(API, this::echo);
        String basic = Base64.getEncoder().encodeToString(("me:" + VALUE).getBytes(UTF_8));

        String seen = output(with(SECRET), CURL + "-i https://" + API + " && curl -sSi -u me:$TOKEN https://" + API);

        assertThat(authorizations).containsExactly(BEARER, "Basic " + basic);
        assertThat(seen)
                .contains("Echo: " + MASKED + "\r\n", "\r\n\r\n" + MASKED + "\n", "Basic bWU6****")
                .doesNotContain(VALUE, basic.substring(4, 12));
    }

    @Test
    public void aRedirectTakesOnlyThePlaceholderToAnotherHost() throws Exception {
        internet.https(API, exchange -> {
            String header = exchange.getRequestHeaders().getFirst("Authorization");
            authorizations.add(header);
            exchange.getResponseHeaders().set("Location", "https://" + OTHER + "/?" + header.substring(7));
            reply(exchange, 307, new byte[0]);
        });
        internet.https(OTHER, exchange -> {
            authorizations.add(exchange.getRequestURI().getQuery());
            echo(exchange);
        });
        // With a secret of its own, the other host has its TLS opened too.
        Network network = SECRET.secret("KEY@" + OTHER, "the other's key");

        String placeholder = output(with(network), CURL + "--location-trusted https://" + API + " >&2 && echo $TOKEN");

        assertThat(authorizations).containsExactly(BEARER, MASKED.substring(7), "Bearer " + placeholder);
    }

    @Test
    public void aServerThatCannotProveItsNameGetsNoRequest() throws Exception {
        internet.https(API, 443, StagedKeys.stranger(), this::echo);
        internet.https("misnamed.test", this::echo);
        internet.https(OTHER, this::echo);
        Network network = SECRET.secret("TOKEN@misnamed.test", VALUE).secret("TOKEN@" + OTHER, VALUE);

        assertThat(output(
                        with(network),
                        "for host in " + API + " misnamed.test " + OTHER + "; do " + CURL
                                + "--insecure https://$host || echo refused; done"))
                .isEqualTo("refused\nrefused\n" + MASKED);
        assertThat(authorizations).containsExactly(BEARER);
        assertThat(awaitConnections(3))
                .filteredOn(connection -> connection.verdict().equals(Connection.Verdict.DENIED))
                .hasSize(2)
                .allMatch(connection -> connection.reason().orElseThrow().contains("certificate is not trusted"));
    }

    @Test
    public void anotherHostHeaderATraceAndPlainHttpAreRefused() throws Exception {
        internet.https(API, this::echo);

        assertThat(output(with(SECRET), """
                        for options in '-HHost:other.example.org https://api.example.org' '-XTRACE https://api.example.org' \\
                                http://api.example.org:443 https://api.example.org; do
                            %s $options || echo refused
                        done
                        """.formatted(CURL))).isEqualTo("refused\n".repeat(3) + MASKED);
        assertThat(authorizations).containsExactly(BEARER);
    }

    @Test
    public void aResponseThatIsCompressedUnaskedDoesNotArrive() throws Exception {
        internet.https(API, exchange -> {
            authorizations.add(exchange.getRequestHeaders().getFirst("Accept-Encoding"));
            ByteArrayOutputStream packed = new ByteArrayOutputStream();
            try (OutputStream out = new GZIPOutputStream(packed)) {
                out.write(VALUE.getBytes(UTF_8));
            }
            exchange.getResponseHeaders().set("Content-Encoding", "gzip");
            reply(exchange, 200, packed.toByteArray());
        });
        String script = CURL + "--compressed https://" + API + " || echo refused";

        assertThat(output(with(SECRET), script)).isEqualTo("refused");
        assertThat(authorizations).containsExactly("identity");
        assertThat(output(allowing(API), script)).isEqualTo(VALUE);
    }

    @Test
    public void anEventArrivesWhileTheResponseGoesOn() throws Exception {
        CountDownLatch heard = new CountDownLatch(1);
        internet.https(API, exchange -> {
            exchange.sendResponseHeaders(200, 0);
            try (OutputStream out = exchange.getResponseBody()) {
                out.write(("data: one\n\n" + BEARER.substring(0, 15)).getBytes(UTF_8));
                out.flush();
                heard.await();
                out.write(BEARER.substring(15).getBytes(UTF_8));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });

        SandboxProcess curl = start(with(SECRET), sh(CURL + "--no-buffer https://" + API));

        assertThat(curl.inputReader().readLine()).isEqualTo("data: one");
        heard.countDown();
        assertThat(curl.inputReader().lines()).containsExactly("", MASKED);
    }

    @Test
    public void aWebSocketGetsTheValueAndItsMessagesAreMasked() throws Exception {
        assumeProgram("python3");
        internet.tls(API, 443, StagedKeys.server(), socket -> {
            BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
            in.lines()
                    .takeWhile(line -> !line.isEmpty())
                    .filter(line -> line.matches("(Authorization|Sec-WebSocket-Extensions): .*"))
                    .forEach(authorizations::add);
            OutputStream out = socket.getOutputStream();
            out.write("HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n".getBytes(ISO_8859_1));
            if (in.read() == 0x81 && in.skip(5) == 5) {
                out.write(("\u0081" + (char) BEARER.length() + BEARER).getBytes(ISO_8859_1));
            }
        });
        write("main.py", """
                import os, socket, ssl
                host = "api.example.org"
                link = ssl.create_default_context().wrap_socket(socket.create_connection((host, 443)), server_hostname=host)
                link.sendall("\\r\\n".join([
                    "GET / HTTP/1.1", "Host: " + host, "Authorization: Bearer " + os.environ["TOKEN"], "Connection: Upgrade",
                    "Upgrade: websocket", "Sec-WebSocket-Extensions: permessage-deflate", "", ""]).encode())
                answers = link.makefile("rb")
                while answers.readline().strip():
                    pass
                link.sendall(bytes([0x81, 0x80]) + b"mask")
                print(answers.read(answers.read(2)[1]).decode())
                """, "rw-r--r--");

        assertThat(output(with(SECRET), "python3 main.py")).isEqualTo(MASKED);
        assertThat(authorizations).containsExactly("Authorization: " + BEARER);
    }

    @Test
    public void largeBodiesPassUnchangedOnOneConnection() throws Exception {
        byte[] data = new byte[3 << 20];
        new Random(1).nextBytes(data);
        Path sent = Files.write(scratch.resolve("sent"), data);
        internet.https(
                API, exchange -> reply(exchange, 200, exchange.getRequestBody().readAllBytes()));

        output(with(SECRET), """
                curl -sS -H 'Expect: 100-continue' -T sent -o sized https://api.example.org/a \\
                    --next -sS -T - -o chunked https://api.example.org/b < sent
                """);

        assertThat(scratch.resolve("sized")).hasSameBinaryContentAs(sent);
        assertThat(scratch.resolve("chunked")).hasSameBinaryContentAs(sent);
        assertThat(awaitConnections(1).get(0).verdict()).isEqualTo(Connection.Verdict.ALLOWED);
    }

    @Test
    public void theCallersVariableIsNowhereInsideNorInInspectOrTheLog() throws Exception {
        internet.https(API, this::echo);
        String name = nameKilledAfterwards();
        write("search", CURL + "https://" + API + """
                 && echo "searching for $TOKEN"
                env
                cat /proc/*/environ /proc/*/cmdline /proc/self/mountinfo "$NODE_EXTRA_CA_CERTS"
                grep -rhas -e tok_ -e 'BEGIN.*PRIVATE KEY' /etc/ssl /etc/hosts /etc/resolv.conf /tmp/ "$HOME"
                """, "rw-r--r--");

        String seen = Typed.output(handOver(scratch), """
                TOKEN='%s' cage run --name %s --secret TOKEN@%s --network-log log -- sh -c "$(cat search)
                    echo; echo done; exec sleep 300" 2>&1 | { sed '/^done$/q'; cage inspect %2$s; cage kill %2$s; cat; } |
                    tr -cd '[:print:]\\n'
                cat log
                """.formatted(VALUE, name, API));

        assertThat(authorizations).containsExactly(BEARER);
        assertThat(seen)
                .contains(MASKED, "TOKEN=cage_", "TOKEN@" + API, "\"verdict\":\"allowed\"")
                .doesNotContain(VALUE, "-----BEGIN PRIVATE KEY", "-----BEGIN EC PRIVATE KEY");
    }

    @Test
    public void noCommandIsHandedTheVariableOfASecret() throws Exception {
        SandboxPolicy policy = with(SECRET);
        String name = nameKilledAfterwards();
        try (SandboxPool pool = launcher.prepare(policy, 1);
                SandboxProcess main = pool.start(name, sh("exec sleep 300").build())) {
            for (Command command : List.of(
                    sh("touch ran").keepEnv("TOKEN").build(),
                    sh("touch ran").env("TOKEN", VALUE).build())) {
                for (ThrowingCallable way : List.<ThrowingCallable>of(
                        () -> launcher.run(policy, command),
                        () -> pool.run(command),
                        () -> main.run(command),
                        () -> launcher.directory().exec(name, command).waitFor())) {
                    assertThatThrownBy(way)
                            .isInstanceOf(SandboxException.class)
                            .hasMessageContaining("TOKEN is a secret");
                }
            }
            assertThat(scratch.resolve("ran")).doesNotExist();

            launcher.directory()
                    .exec(name, sh("touch ran").keepEnv("OTHER").build())
                    .waitFor();
            assertThat(scratch.resolve("ran")).exists();
        }
    }

    @Test
    public void aRangeIsRefusedUnlessTheWholeWillDo() throws Exception {
        internet.https(API, this::echo);

        assertThat(output(with(SECRET), CURL + "-r 7-9 https://" + API + " || " + CURL + "-r 0- https://" + API))
                .isEqualTo(MASKED);
        assertThat(authorizations).containsExactly(BEARER);
        assertThat(awaitConnections(2))
                .anyMatch(connection -> connection.reason().orElse("").contains("a range"));
    }

    @Test
    public void noEventQuotesWhatAServerSaid() throws Exception {
        internet.tls(API, 443, StagedKeys.server(), socket -> {
            socket.getInputStream().read();
            socket.getOutputStream()
                    .write(("HTTP/1.1 200 OK\r\nContent-Length: " + VALUE + "\r\n\r\n").getBytes(UTF_8));
            socket.getInputStream().readAllBytes();
        });

        assertThat(output(with(SECRET), CURL + "-i https://" + API + " || echo refused"))
                .isEqualTo("refused");
        assertThat(awaitConnections(1).get(0).toString()).doesNotContain(VALUE);
        assertThat(connections().get(0).reason()).contains("a response has a bad Content-Length");
    }

    @Test
    public void aValueThatCannotGoIntoAHeaderStopsTheLaunch() {
        assertThatThrownBy(() -> run(with(Network.filtered().secret("TOKEN@" + API, VALUE + "\n")), "touch ran"))
                .isInstanceOf(SandboxException.class)
                .hasMessageContainingAll("TOKEN", "line break")
                .hasMessageNotContaining(VALUE);
        assertThat(scratch.resolve("ran")).doesNotExist();
    }
}
