package cage.image.registry.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Manifests, the forms of a reply, and failures that may pass. */
class ManifestRequestTest extends ClientFixture {
    @Test
    void asksForAllFourTypesOnOneConnection() throws Exception {
        ScriptedServer server =
                server(call -> call.reply(200, MANIFEST, "content-type: Application/X+json; charset=utf-8"));
        RemoteRepository repository = open(server);
        assertThat(server.accepted).hasValue(0);
        assertThat(repository.manifest("t").mediaType()).isEqualTo("application/x+json");
        assertThat(manifest(repository)).isEqualTo(MANIFEST);
        assertThat(server.calls.get(0).target()).isEqualTo("/v2/a/b/manifests/t");
        assertThat(server.calls.get(0).header("Accept"))
                .contains(
                        "oci.image.index.v1", "oci.image.manifest.v1", "manifest.list.v2", "distribution.manifest.v2");
        assertThat(server.calls.get(1).socket()).isSameAs(server.calls.get(0).socket());
    }

    @Test
    void aDigestIsChecked() throws Exception {
        AtomicReference<String> told = new AtomicReference<>(digestOf(MANIFEST));
        RemoteRepository repository = open(server(call -> call.reply(200, MANIFEST, "Docker-Content-Digest: " + told)));
        assertThat(repository.manifest("t").mediaType()).isEmpty();
        assertThat(failure(() -> repository.manifest(DIGEST))).contains(digestOf(MANIFEST) + " instead of " + DIGEST);
        told.set(DIGEST);
        assertThat(failure(() -> manifest(repository))).contains("instead of " + DIGEST);
        told.set("sha512:" + "0".repeat(128));
        assertThat(failure(() -> manifest(repository))).contains("instead of sha512:");
        told.set("blake3:00");
        assertThat(manifest(repository)).isEqualTo(MANIFEST);
    }

    @Test
    void aNameFromAManifestCannotChangeTheRequest() throws Exception {
        ScriptedServer server = server(call -> call.reply(200, MANIFEST));
        assertThat(failure(() -> open(server).manifest("../x\r\nA: b"))).contains("\"../x\\r\\nA: b\" is no sha256");
        assertThatThrownBy(() -> open(server).download("sha256:../..", 1, root.resolve("blob"), count -> {}))
                .hasMessageContaining("is no sha256");
        assertThat(server.accepted).hasValue(0);
    }

    @Test
    void fourMebibytesAreTheLimit() throws Exception {
        assertThat(manifest(open(server(call -> call.reply(200, " ".repeat(4 << 20))))))
                .hasSize(4 << 20);
        assertThat(failure(() -> manifest(open(server(call -> call.head(200, (4 << 20) + 1))))))
                .contains("more than 4096 KiB");
        ScriptedServer endless = server(call -> {
            call.write("HTTP/1.1 200 OK\r\n\r\n");
            call.drip(BLOB);
        });
        assertThat(failure(() -> manifest(open(endless)))).contains("more than 4096 KiB");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n{\r\n1\r\n}\r\n0\r\n\r\n",
                "HTTP/1.0 200 OK\r\n\r\n{}"
            })
    void everyFramingIsRead(String reply) throws Exception {
        ScriptedServer server = server(call -> {
            call.write(reply);
            call.socket().close();
        });
        RemoteRepository repository = open(server);
        // Each closed connection is replaced, and costs no attempt.
        for (int i = 0; i < 3; i++) {
            assertThat(manifest(repository)).isEqualTo("{}");
        }
        assertThat(server.calls).hasSize(3);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "sesame~",
                "HTTP/1.1 302 Found~Location: /x?sig=sesame\0x~~",
                "HTTP/1.1 200 OK~Content-Length: sesame~~",
                "HTTP/1.1 200 OK~Transfer-Encoding: chunked~~sesame~"
            })
    void aMalformedReplyIsNotQuoted(String reply) throws Exception {
        ScriptedServer server = server(call -> call.write(reply.replace("~", "\r\n")));
        RemoteRepository repository = open(server);
        assertThat(failure(() -> manifest(repository)))
                .contains("no whole reply")
                .doesNotContain("sesame");
        repository.close();
        await(() -> server.open.isEmpty());
    }

    @ParameterizedTest
    @ValueSource(ints = {408, 429, 500, 502, 503, 504})
    void aPassingFailureIsTriedFiveTimes(int status) throws Exception {
        ScriptedServer server = server(call -> call.reply(call.number() < 9 ? status : 200, MANIFEST));
        assertThat(failure(() -> manifest(open(server)))).contains("answers " + status, "gave up after 5 attempts");
        assertThat(server.calls).hasSize(5);
        assertThat(manifest(open(server))).isEqualTo(MANIFEST);
    }

    @ParameterizedTest
    @ValueSource(ints = {204, 302, 400, 403, 404, 501})
    void anotherIsNot(int status) throws Exception {
        ScriptedServer server = server(call -> call.reply(status, ""));
        assertThat(failure(() -> manifest(open(server))))
                .contains("manifest t of " + server.authority() + "/a/b", "answers " + status);
        assertThat(server.calls).hasSize(1);
    }

    @Test
    void aResetIsTriedAgain() throws Exception {
        ScriptedServer server = server(call -> {
            switch (call.number()) {
                case 0, 1 -> call.reset();
                case 2 -> {
                    call.head(200, 100);
                    call.socket().close();
                }
                default -> call.reply(200, MANIFEST);
            }
        });
        assertThat(manifest(open(server))).isEqualTo(MANIFEST);
    }

    @Test
    void retryAfterIsWaitedFor() throws Exception {
        long start = System.nanoTime();
        ScriptedServer server =
                server(call -> call.reply(System.nanoTime() - start < 1e9 ? 429 : 200, MANIFEST, "Retry-After: 1"));
        assertThat(manifest(open(server))).isEqualTo(MANIFEST);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "429|3600|3600",
                "503|Sat, 01 Jan 2000 01:00:00 GMT|3600",
                "429|999999999999999999|999999999999999999"
            })
    void tooLongAWaitIsToldAtOnce(int status, String value, String seconds) throws Exception {
        ScriptedServer server =
                server(call -> call.reply(status, "", "Retry-After: " + value, "Date: Sat, 01 Jan 2000 00:00:00 GMT"));
        assertThat(failure(() -> manifest(open(server)))).contains("try again in " + seconds + " s");
        assertThat(server.calls).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"soon", "-5", "Sat, 01 Jan 2000 01:00:00 GMT"})
    void aUselessRetryAfterIsPassedOver(String value) throws Exception {
        ScriptedServer server =
                server(call -> call.reply(call.number() == 0 ? 503 : 200, MANIFEST, "Retry-After: " + value));
        assertThat(manifest(open(server))).isEqualTo(MANIFEST);
    }

    @Test
    void aRegistrysTextStaysShortText() throws Exception {
        String body =
                "{\"errors\":[{\"code\":\"DENIED\",\"message\":\"\\u001b[2J\\nno" + " more".repeat(1000) + "\"}]}";
        assertThatThrownBy(() -> manifest(open(server(call -> call.reply(403, body)))))
                .hasMessageContaining("403 \"\\x1b[2J\\nno more")
                .message()
                .hasSizeLessThan(450);
        assertThat(failure(() -> manifest(open(server(call -> call.reply(400, "<html>" + "[".repeat(9000)))))))
                .doesNotContain("html");
    }

    @Test
    void aWrongNameOrPortFailsAtOnce() throws Exception {
        assertThat(failure(() -> manifest(open("registry.test/a"))))
                .contains("cannot find the host registry.test")
                .doesNotContain("attempts");
        try (Socket deaf = new Socket()) {
            deaf.bind(new InetSocketAddress("127.0.0.1", 0));
            String registry = "127.0.0.1:" + deaf.getLocalPort();
            assertThat(failure(() -> manifest(open(registry + "/a"))))
                    .contains("cannot connect to " + registry)
                    .doesNotContain("attempts");
        }
        assertThat(failure(() -> open("[:::]/a"))).contains("no valid host");
    }
}
