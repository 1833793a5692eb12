package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Pulls from docker-registry what umoci made and skopeo pushed. */
class DebianRegistryTest extends ClientFixture {
    private static final String OCI = "application/vnd.oci.image.manifest.v1+json";

    @BeforeAll
    static void push() throws Exception {
        Files.writeString(Files.createDirectory(shared.resolve("files")).resolve("data"), BLOB);
        ServerIdentity.run(shared, "umoci init --layout layout");
        ServerIdentity.run(shared, "umoci new --image layout:t");
        ServerIdentity.run(shared, "umoci insert --rootless --image layout:t files /files");
        try (Served registry = Served.start("", "")) {
            String copy = "skopeo --insecure-policy copy -q --dest-tls-verify=false ";
            ServerIdentity.run(shared, copy + "oci:layout:t docker://" + registry.authority + "/a/b:t");
            ServerIdentity.run(
                    shared, copy + "--format v2s2 oci:layout:t docker://" + registry.authority + "/a/b:docker");
        }
    }

    @Test
    void anonymously() throws Exception {
        RemoteRepository repository = open(serve("", "") + "/a/b");
        pull(repository);
        assertThat(repository.manifest("docker").mediaType())
                .isEqualTo("application/vnd.docker.distribution.manifest.v2+json");
        assertThat(failure(() -> repository.manifest("none")))
                .contains("404 \"manifest unknown\"", "check the name and the tag");
        assertThat(failure(() -> download(repository))).contains("blob " + DIGEST, "404 \"blob unknown to registry\"");
    }

    @Test
    void withAPassword() throws Exception {
        ServerIdentity.run(root, "htpasswd -Bbc -C 4 users ann sesame");
        String registry = serve("", "auth: {htpasswd: {realm: test, path: " + root.resolve("users") + "}}");
        assertThat(failure(() -> manifest(open(registry + "/a/b")))).contains("401", "docker login " + registry);
        logIn(registry);
        assertThat(failure(() -> manifest(open(registry + "/a/b"))))
                .contains("401", "the login in " + root.resolve("home/.docker/config.json"));
        ServerIdentity.run(root, "skopeo login --tls-verify=false -u ann -p sesame " + registry);
        environment.put("XDG_RUNTIME_DIR", root.toString());
        pull(open(registry + "/a/b"));
    }

    @Test
    void withTokens() throws Exception {
        ServerIdentity issuer = identity();
        ScriptedServer tokens = server(call -> {
            boolean allowed = call.header("Authorization").equals("Basic " + AUTH)
                    && call.target().contains("service=the+registry&scope=repository%3Aa%2Fb%3Apull");
            long now = Instant.now().getEpochSecond();
            String claims = "{'iss':'test','aud':'the registry','nbf':%d,'exp':%d,'jti':'%d','access':[%s]}"
                    .formatted(
                            now,
                            now + 600,
                            call.number(),
                            allowed ? "{'type':'repository','name':'a/b','actions':['pull']}" : "");
            call.reply(200, "{\"token\":\"" + issuer.sign(claims.replace('\'', '"')) + "\"}");
        });
        String registry = serve(
                "",
                "auth: {token: {realm: 'http://%s/token', service: the registry, issuer: test, rootcertbundle: %s}}"
                        .formatted(tokens.authority(), issuer.certificate()));
        assertThat(failure(() -> manifest(open(registry + "/a/b")))).contains("401", "docker login");
        logIn(registry);
        tokens.calls.clear();
        pull(open(registry + "/a/b"));
        assertThat(tokens.calls).hasSize(1);
    }

    @Test
    void overTls() throws Exception {
        String registry = serve(
                ", tls: {certificate: " + identity().certificate() + ", key: "
                        + identity().key() + "}",
                "");
        assertThat(failure(() -> manifest(open(registry + "/a/b"))))
                .contains("is not trusted", root + "/home/.config/containers/certs.d/" + registry + "/ca.crt");
        trust(registry);
        pull(open(registry + "/a/b"));
    }

    /** Gets the image by tag and by digest, and its layer whole and from the middle. */
    private void pull(RemoteRepository repository) throws Exception {
        RemoteRepository.Document manifest = repository.manifest("t");
        assertThat(manifest.mediaType()).isEqualTo(OCI);
        assertThat(repository.manifest(digestOf(manifest.bytes())).bytes()).isEqualTo(manifest.bytes());
        JsonObject layer = JsonParser.parseString(new String(manifest.bytes(), UTF_8))
                .getAsJsonObject()
                .getAsJsonArray("layers")
                .get(0)
                .getAsJsonObject();
        String digest = layer.get("digest").getAsString();
        byte[] pushed = Files.readAllBytes(shared.resolve("layout/blobs/" + digest.replace(':', '/')));
        for (int held : new int[] {0, pushed.length / 2}) {
            Path file = Files.write(root.resolve("layer"), Arrays.copyOf(pushed, held));
            repository.download(digest, layer.get("size").getAsLong(), file, count -> {});
            assertThat(file).hasBinaryContent(pushed);
        }
    }

    private String serve(String http, String more) throws Exception {
        return closedLater(Served.start(http, more)).authority;
    }

    private record Served(Process process, String authority) implements AutoCloseable {
        static Served start(String http, String more) throws Exception {
            Path log = Files.createTempFile(shared, "log", "");
            Path config = Files.writeString(
                    shared.resolve("registry.yml"), """
                    version: 0.1
                    storage: {filesystem: {rootdirectory: %s}}
                    http: {addr: '127.0.0.1:0'%s}
                    %s
                    """.formatted(shared.resolve("storage"), http, more));
            ProcessBuilder builder = new ProcessBuilder("docker-registry", "serve", config.toString());
            builder.environment().clear();
            Process process = builder.redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
            await(() -> !process.isAlive() || Files.readString(log).matches("(?s).*listening on [0-9.:]+[\",].*"));
            assertThat(process.isAlive()).as(Files.readString(log)).isTrue();
            return new Served(process, Files.readString(log).replaceFirst("(?s).*listening on ([0-9.:]+).*", "$1"));
        }

        @Override
        public void close() {
            process.destroyForcibly().onExit().join();
        }
    }
}
