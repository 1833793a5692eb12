package cage.image.registry.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.ImageReference;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Where a registry can send the client, and what the client takes along. Remote names lead to the test's own proxy. */
class RedirectsTest extends ClientFixture {
    private static final String SIGNED = "/blob?sig=sesame";

    private ScriptedServer proxy;

    private ScriptedServer guardedRedirect(String location) throws IOException {
        ScriptedServer registry = server(call -> {
            if (call.header("Authorization").isEmpty()) {
                call.reply(401, "", "WWW-Authenticate: Basic");
            } else if (call.target().startsWith("/v2/a/b/blobs/sha256:")
                    && !call.target().contains("?")) {
                call.reply(307, "moved", "Location: " + location);
            } else {
                call.reply(200, BLOB);
            }
        });
        logIn(registry.authority());
        return registry;
    }

    /** Makes one TLS server stand for every remote host. */
    private RemoteRepository remote(String name, ScriptedServer.Script script) throws Exception {
        proxy = proxyTo(tlsServer(script));
        trust(ImageReference.parse(name).registry());
        return open(name);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "/x%2Fy?a=%2B;/x%2Fy?a=%2B",
                "../other/x#part;/v2/a/b/other/x",
                "?a=b;/v2/a/b/blobs/DIGEST?a=b",
                "/a b?c={d|e};/a%20b?c=%7Bd%7Ce%7D"
            })
    void oneWithinTheRegistryKeepsTheLogin(String location, String target) throws Exception {
        ScriptedServer registry = guardedRedirect(location);
        assertThat(download(open(registry))).isEqualTo(BLOB);
        assertThat(registry.calls.get(2).target()).isEqualTo(target.replace("DIGEST", DIGEST));
    }

    @Test
    void anotherPortGetsTheRangeButNoLogin() throws Exception {
        write("blob", BLOB.substring(0, 10));
        ScriptedServer storage = server(call -> call.reply(200, BLOB));
        assertThat(download(open(guardedRedirect("//" + storage.authority() + SIGNED))))
                .isEqualTo(BLOB);
        assertThat(storage.calls.get(0).headers())
                .containsEntry("Range", "bytes=10-")
                .doesNotContainKey("Authorization");
    }

    @Test
    void theLoginDoesNotComeBackFromElsewhere() throws Exception {
        AtomicReference<String> back = new AtomicReference<>();
        ScriptedServer storage = server(call -> call.reply(302, "", "Location: " + back));
        ScriptedServer registry = guardedRedirect("http://" + storage.authority());
        back.set("http://" + registry.authority() + "/private");
        assertThat(failure(() -> download(open(registry)))).contains("401");
        assertThat(registry.headers("Authorization")).containsExactly("", "Basic " + AUTH, "");
    }

    @Test
    void aTargetsChallengeIsNotAnsweredAndItsUrlIsNotShown() throws Exception {
        ScriptedServer tokens = server(call -> call.reply(200, "{\"token\":\"t\"}"));
        ScriptedServer storage = server(call -> call.reply(
                401,
                "{\"message\":\"sesame\"}",
                "WWW-Authenticate: Bearer realm=\"http://" + tokens.authority() + "\", Basic"));
        assertThat(failure(() -> download(open(guardedRedirect("http://" + storage.authority() + SIGNED)))))
                .contains(storage.authority() + ", where a redirect leads, answers 401")
                .doesNotContain("sesame");
        assertThat(storage.headers("Authorization")).containsExactly("");
        assertThat(tokens.accepted).hasValue(0);
    }

    @Test
    void aLoopEnds() throws Exception {
        ScriptedServer registry = server(call -> call.reply(302, "", "Location: " + SIGNED));
        assertThat(failure(() -> manifest(open(registry))))
                .contains("in a loop")
                .doesNotContain("sesame");
        assertThat(registry.calls).hasSize(11);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "file:///sesame",
                "ftp://cdn.test/sesame",
                "https://a:sesame@cdn.test/",
                "https://[sesame",
                "/%sesame",
                "https:sesame",
                "https://cdn.test:99999/sesame"
            })
    void whatIsNoUrlIsRefusedUnseen(String location) throws Exception {
        assertThat(failure(() -> download(open(guardedRedirect(location)))))
                .contains("no http or https URL")
                .doesNotContain("sesame");
    }

    @Test
    void tlsIsNotLeftEvenOnLoopback() throws Exception {
        ScriptedServer plain = server(call -> call.reply(200, MANIFEST));
        ScriptedServer registry =
                tlsServer(call -> call.reply(302, "", "Location: http://" + plain.authority() + SIGNED));
        trust(registry.authority());
        assertThat(failure(() -> manifest(open(registry))))
                .contains("from HTTPS to plain HTTP")
                .doesNotContain("sesame");
        assertThat(plain.accepted).hasValue(0);
    }

    @Test
    void plainHttpIsOnlyForWhatIsSpeltAsLoopback() throws Exception {
        ScriptedServer plain = server(call -> call.reply(200, BLOB));
        assertThat(failure(() -> download(open(guardedRedirect("http://" + INSIDE + ":" + plain.port())))))
                .contains("for loopback only");
        assertThat(plain.accepted).hasValue(0);
        assertThat(download(open(guardedRedirect("http://localhost:" + plain.port()))))
                .isEqualTo(BLOB);
    }

    @Test
    void dockerHubHasItsOwnHostsAndKey() throws Exception {
        logIn("https://index.docker.io/v1/");
        RemoteRepository hub = remote("python", call -> {
            switch (call.header("Host") + " " + call.header("Authorization").replace(AUTH, "ann")) {
                case "auth.docker.io Basic ann" -> call.reply(200, "{\"token\":\"t\"}");
                case "registry-1.docker.io Bearer t" ->
                    call.reply(307, "", "Location: https://cdn.test" + call.target());
                case "cdn.test " -> call.reply(200, call.target());
                default -> call.reply(401, "", "WWW-Authenticate: Bearer realm=\"https://auth.docker.io/token\"");
            }
        });
        assertThat(manifest(hub)).isEqualTo("/v2/library/python/manifests/t");
        assertThat(proxy.calls.stream().map(ScriptedServer.Call::target))
                .containsOnly("registry-1.docker.io:443", "auth.docker.io:443", "cdn.test:443");
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "localhost", INSIDE})
    void aRemoteRegistryCannotPointAtLoopback(String name) throws Exception {
        ScriptedServer inside = tlsServer(call -> call.reply(200, MANIFEST));
        String url = "https://" + name + ":" + inside.port() + "/";
        ScriptedServer.Script steering = call -> call.reply(
                call.target().contains("blobs") ? 401 : 302,
                "",
                "Location: " + url,
                "WWW-Authenticate: Bearer realm=\"" + url + "\"");
        RemoteRepository repository = remote("registry.test/a", steering);
        assertThat(failure(() -> manifest(repository))).contains("this host's loopback");
        assertThat(failure(() -> download(repository))).contains("this host's loopback");
        assertThat(proxy.calls.stream().map(ScriptedServer.Call::target)).containsOnly("registry.test:443");
        assertThat(inside.accepted).hasValue(0);

        ScriptedServer local = tlsServer(steering);
        trust(local.authority());
        assertThat(manifest(open(local))).isEqualTo(MANIFEST);
    }

    @Test
    void norCanItThroughAProxy() throws Exception {
        names = name -> new InetAddress[] {InetAddress.getByName("127.0.0.1")};
        RemoteRepository repository =
                remote("registry.test/a", call -> call.reply(302, "", "Location: https://cdn.test"));
        assertThat(failure(() -> manifest(repository))).contains("this host's loopback");
        assertThat(proxy.calls.stream().map(ScriptedServer.Call::target)).containsOnly("registry.test:443");
    }

    /** These addresses are only judged, by a class that opens no socket. */
    @ParameterizedTest
    @CsvSource({
        "registry.test, 169.254.7.7, link-local", "localhost, 169.254.7.7, link-local",
                "registry.test, fe80::7, link-local",
        "registry.test, ::ffff:169.254.7.7, link-local", "registry.test, 127.9.9.9, loopback",
                "registry.test, ::1, loopback",
        "registry.test, 0.0.0.0, loopback", "registry.test, ::, loopback"
    })
    void oneClosedAddressAmongANamesIsEnough(String registry, String closed, String kind) throws Exception {
        Origin cdn = new Origin(true, "cdn.test", 443);
        InetAddress open = InetAddress.getByName("192.0.2.1");
        new Reach(registry).check(cdn, List.of(open));
        List<InetAddress> both = List.of(open, InetAddress.getByName(closed));
        assertThatThrownBy(() -> new Reach(registry).check(cdn, both)).hasMessageContaining(kind);
    }

    @Test
    void aLocalNameMustBeLocal() {
        assertThat(List.of("localhost", "a.localhost", "127.1.2.3", "[::1]")).allMatch(Reach::isLocal);
        assertThat(List.of("localhost.test", "notlocalhost", "127.0.0.1.test", "127.0.0.256", "[1::1]"))
                .noneMatch(Reach::isLocal);
        Origin origin = new Origin(false, "a.localhost", 80);
        assertThatThrownBy(() -> new Reach("a.localhost").check(origin, List.of(InetAddress.getByName("192.0.2.1"))))
                .hasMessageContaining("not loopback");
    }
}
