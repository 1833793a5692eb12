package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AuthorizerTest extends ClientFixture {
    private volatile String valid = "Bearer token-0";

    private ScriptedServer tokens() throws IOException {
        return server(call -> call.reply(200, "{\"token\":\"token-" + call.number() + "\"}"));
    }

    private ScriptedServer registry(String... challenges) throws IOException {
        return server(call -> {
            if (call.header("Authorization").equals(valid)) {
                call.reply(200, call.target().contains("blobs") ? BLOB : MANIFEST);
            } else {
                call.reply(
                        401,
                        "{}",
                        Stream.of(challenges)
                                .map(each -> "WWW-Authenticate: " + each)
                                .toArray(String[]::new));
            }
        });
    }

    private static String bearer(ScriptedServer tokens) {
        return "Bearer realm=\"http://" + tokens.authority() + "/token\",service=\"svc\"";
    }

    @Test
    void anAnonymousTokenIsFetchedOnce() throws Exception {
        ScriptedServer tokens = tokens();
        RemoteRepository repository = open(registry("Basic realm=\"x\"", bearer(tokens)));
        assertThat(manifest(repository)).isEqualTo(MANIFEST);
        assertThat(download(repository)).isEqualTo(BLOB);
        assertThat(tokens.headers("Authorization")).containsExactly("");
        assertThat(tokens.calls.get(0).target()).isEqualTo("/token?service=svc&scope=repository%3Aa%2Fb%3Apull");
    }

    @Test
    void aPasswordGoesToTheTokenServerOnly() throws Exception {
        ScriptedServer tokens = server(call -> call.reply(200, "{\"token\":\"\",\"access_token\":\"token-0\"}"));
        ScriptedServer registry =
                registry("Bearer realm=\"http://" + tokens.authority() + "/t?a=b\",scope=\"x:y:pull,push z:z:z\"");
        logIn(registry.authority());
        assertThat(manifest(open(registry))).isEqualTo(MANIFEST);
        assertThat(registry.headers("Authorization")).containsExactly("", "Bearer token-0");
        assertThat(tokens.headers("Authorization")).containsExactly("Basic " + AUTH);
        assertThat(URLDecoder.decode(tokens.calls.get(0).target(), UTF_8))
                .isEqualTo("/t?a=b&scope=repository:a/b:pull&scope=x:y:pull,push&scope=z:z:z&account=ann");
    }

    @Test
    void anIdentityTokenIsPosted() throws Exception {
        ScriptedServer tokens = tokens();
        ScriptedServer registry = registry(bearer(tokens));
        json(
                "home/.docker/config.json",
                "{'auths':{'" + registry.authority() + "':{'auth':'MDo=','identitytoken':'a+b&c'}}}");
        assertThat(manifest(open(registry))).isEqualTo(MANIFEST);
        ScriptedServer.Call call = tokens.calls.get(0);
        assertThat(call.method() + " " + call.target()).isEqualTo("POST /token");
        assertThat(call.headers())
                .containsEntry("Content-Type", "application/x-www-form-urlencoded")
                .doesNotContainKey("Authorization");
        assertThat(call.body().split("&"))
                .containsExactlyInAnyOrder(
                        "grant_type=refresh_token",
                        "client_id=cage",
                        "service=svc",
                        "scope=repository%3Aa%2Fb%3Apull",
                        "refresh_token=a%2Bb%26c");
    }

    @ParameterizedTest
    @ValueSource(strings = {"'auth':'YTpzZXNhbWU='", "'identitytoken':'sesame'"})
    void aLoginDoesNotFollowTheTokenServersRedirect(String entry) throws Exception {
        ScriptedServer elsewhere = tokens();
        ScriptedServer tokens = server(call -> call.reply(307, "", "Location: http://" + elsewhere.authority() + "/t"));
        ScriptedServer registry = registry(bearer(tokens));
        json("home/.docker/config.json", "{'auths':{'" + registry.authority() + "':{" + entry + "}}}");
        manifest(open(registry));
        assertThat(tokens.calls.get(0).toString()).containsAnyOf("sesame", "YTpzZXNhbWU=");
        assertThat(elsewhere.calls.get(0).toString()).doesNotContain("sesame", "YTpzZXNhbWU=");
    }

    @Test
    void parallelDownloadsShareTheRenewalOfAnExpiredToken() throws Exception {
        ScriptedServer tokens = tokens();
        RemoteRepository repository = open(registry(bearer(tokens)));
        manifest(repository);
        valid = "Bearer token-1";
        ExecutorService threads = Executors.newCachedThreadPool();
        closedLater(threads::shutdown);
        List<Callable<String>> downloads = Stream.of("a", "b", "c", "d", "e", "f")
                .<Callable<String>>map(name -> () -> {
                    repository.download(DIGEST, BLOB.length(), root.resolve(name), count -> {});
                    return Files.readString(root.resolve(name));
                })
                .toList();
        for (Future<String> download : threads.invokeAll(downloads)) {
            assertThat(download.get()).isEqualTo(BLOB);
        }
        assertThat(tokens.calls).hasSize(2);
    }

    @Test
    void aHelperIsAskedAgainWhenItsPasswordExpires() throws Exception {
        RemoteRepository repository = open(registry("Basic"));
        json("home/.docker/config.json", "{'credsStore':'cloud'}");
        helper("cloud", "cat " + root.resolve("answer"));
        for (String password : List.of("first", "second")) {
            json("answer", "{'Username':'u','Secret':'" + password + "'}");
            valid = "Basic " + Login.encode("u", password);
            assertThat(manifest(repository)).isEqualTo(MANIFEST);
        }
    }

    @Test
    void aWrongPasswordIsSentOnce() throws Exception {
        ScriptedServer registry = registry("Basic realm=x");
        logIn(registry.authority());
        assertThat(failure(() -> manifest(open(registry)))).contains("access is denied", "config.json");
        assertThat(registry.headers("Authorization")).containsExactly("", "Basic " + AUTH);
    }

    @Test
    void aBrokenHelperMattersOnlyForAPrivateImage() throws Exception {
        json("home/.docker/config.json", "{'credsStore':'desktop'}");
        ScriptedServer registry = registry(bearer(tokens()));
        assertThat(manifest(open(registry))).isEqualTo(MANIFEST);
        assertThat(failure(() -> manifest(open(registry))))
                .contains("no login was sent", "docker-credential-desktop", "not on the PATH");
    }

    @Test
    void aBusyTokenServerIsTriedAgain() throws Exception {
        ScriptedServer tokens = server(call -> call.reply(call.number() < 2 ? 503 : 200, "{\"token\":\"token-0\"}"));
        assertThat(manifest(open(registry(bearer(tokens))))).isEqualTo(MANIFEST);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{\"token\":\"sesame\\r\\nA: b\"}",
                "{\"token\":[\"sesame\"]}",
                "{\"token\":\"sesame",
                "sesame",
                ""
            })
    void aBadTokenIsNeitherSentNorShown(String body) throws Exception {
        ScriptedServer registry = registry(bearer(server(call -> call.reply(200, body))));
        assertThat(failure(() -> manifest(open(registry))))
                .contains("no usable token")
                .doesNotContain("sesame");
        assertThat(registry.calls).hasSize(1);
    }

    @Test
    void anEchoedSecretIsNotShown() throws Exception {
        AtomicReference<String> echo = new AtomicReference<>();
        ScriptedServer tokens = server(call -> call.reply(401, "{\"details\":\"" + echo + "\"}"));
        ScriptedServer registry = registry(bearer(tokens));
        logIn(registry.authority());
        echo.set("wrong password");
        assertThat(failure(() -> manifest(open(registry))))
                .contains("token server", "401 \"wrong password\"", "config.json");
        for (String secret :
                List.of(AUTH, PASSWORD.replace("ö", "\\u00f6"), "piece".repeat(8), "https://cdn.test/x?sig=piece")) {
            echo.set("got " + secret);
            assertThat(failure(() -> manifest(open(registry)))).contains("401").doesNotContain(AUTH, PASSWORD, "piece");
        }
        String challenge = "WWW-Authenticate: " + bearer(tokens());
        ScriptedServer parrot = server(call ->
                call.reply(401, "{\"errors\":[{\"message\":\"" + call.header("Authorization") + "\"}]}", challenge));
        assertThat(failure(() -> manifest(open(parrot)))).contains("401").doesNotContain("token-");
    }

    @Test
    void aChallengeThatCannotBeAnsweredIsTold() throws Exception {
        assertThat(failure(() -> manifest(open(registry("Negotiate"))))).contains("no Basic or Bearer");
        assertThat(failure(() -> manifest(open(registry("Bearer service=x"))))).contains("names no realm");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "Bearer realm=\"a\"|a",
                "BEARER Realm = \"a\" , service=b|a",
                "Bearer realm=https://a/b?c=d,service=e|https://a/b?c=d",
                "Bearer scope=\"x:pull,push realm=no\",realm=\"a\\\"b\\\\\"|a\"b\\",
                "Basic realm=\"Bearer realm=no\", Bearer realm=\"a\"|a",
                "Negotiate YII=, NTLM Tl==,, Bearer realm=\"a\", Basic realm=\"no\"|a",
                "Bearer service=a, Basic realm=\"no\"|''"
            })
    void challengesAreParsed(String header, String realm) {
        assertThat(Challenge.find("bearer", List.of(header)).parameter("realm")).isEqualTo(realm);
    }

    @Test
    void aLongChallengeDoesNotOverflowTheStack() {
        String header = "Bearer realm=\"" + "a\\b".repeat(40_000) + "\"";
        assertThat(Challenge.find("bearer", List.of(header)).parameter("realm")).hasSize(80_000);
    }
}
