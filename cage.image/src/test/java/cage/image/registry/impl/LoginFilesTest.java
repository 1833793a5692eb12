package cage.image.registry.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.ImageReference;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LoginFilesTest extends ClientFixture {
    private static final String DOCKER = "home/.docker/config.json";

    /** Prints the key that it was asked about as the user. */
    private static final String ECHO = "[ $1 = get ] && printf '{\"Username\":\"%s\",\"Secret\":\"s\"}' \"$(cat)\"";

    private Login find(String name) {
        ImageReference image = ImageReference.parse(name);
        CredentialHelper helper = new CredentialHelper(host(), timeouts.helper(), new Waits());
        return new LoginFiles(host(), helper, image.registry(), image.repository()).find();
    }

    /** Returns the user of the login, or else the advice. */
    private String user(String name) {
        Login login = find(name);
        return login instanceof Login.UserPassword pair ? pair.user() : login.advice();
    }

    private static String entry(String key, String user) {
        return "'" + key + "':{'auth':'" + Login.encode(user, "secret") + "'}";
    }

    private void assertNextInFront(String file) throws IOException {
        json(file, "{'auths':{" + entry("r.test", file) + "}}");
        assertThat(user("r.test/a")).isEqualTo(file);
    }

    @Test
    void theFilesHaveAnOrder() throws Exception {
        assertThat(user("r.test/a")).contains("docker login r.test");
        json("home/.dockercfg", "{" + entry("https://r.test/v1/", "old") + "}");
        assertThat(user("r.test/a")).isEqualTo("old");
        assertNextInFront(DOCKER);
        environment.put("DOCKER_CONFIG", root + "/docker");
        assertNextInFront("docker/config.json");
        assertNextInFront("home/.config/containers/auth.json");
        environment.put("XDG_CONFIG_HOME", root + "/config");
        assertNextInFront("config/containers/auth.json");
        assertNextInFront("run/containers/" + Files.getAttribute(root, "unix:uid") + "/auth.json");
        environment.put("XDG_RUNTIME_DIR", root + "/runtime");
        assertNextInFront("runtime/containers/auth.json");
        environment.put("REGISTRY_AUTH_FILE", root + "/named.json");
        assertNextInFront("named.json");
        json("named.json", "{'auths':{'r.test':{}," + entry("other.test", "other") + "}}");
        assertThat(user("r.test/a")).as("no other file counts").contains("docker login r.test");
    }

    @Test
    void aHomeThatTheJvmCannotSpellIsTold() {
        environment.put("HOME", "/home/\ud800");
        assertThat(user("r.test/a")).contains("locale cannot spell");
    }

    @Test
    void theNarrowestScopeWins() throws Exception {
        json(
                DOCKER,
                "{'auths':{"
                        + String.join(
                                ",",
                                entry("https://r.test", "url"),
                                entry("r.test", "host"),
                                entry("r.test/team", "team"),
                                entry("r.test/team/app", "app"))
                        + "}}");
        assertThat(user("r.test/team/app")).isEqualTo("app");
        assertThat(user("r.test/team/application")).isEqualTo("team");
        assertThat(user("r.test/teams/app")).isEqualTo("host");
    }

    @ParameterizedTest
    @CsvSource({
        "https://index.docker.io/v1/, python, true",
        "docker.io, python, true",
        "registry-1.docker.io, a/b, true",
        "docker.io/library, python, true",
        "http://R.test:5000/v2/, r.test:5000/a, true",
        "r.test/, r.test/a, true",
        "r.test, r.test:5000/a, false",
        "r.test:5000, r.test/a, false",
        "r.test, r.test.other/a, false",
        "r.test, x.r.test/a, false",
        "https://index.docker.io/v1/access-token, python, false",
        "https://index.docker.io/v1/refresh-token, python, false",
        "docker.io, r.test/docker.io, false",
        "r.test/a, r.test/b, false"
    })
    void aKeyStandsForItsRegistryAlone(String key, String image, boolean found) throws Exception {
        json(DOCKER, "{'auths':{" + entry(key, "ann") + "}}");
        assertThat(find(image) instanceof Login.UserPassword).isEqualTo(found);
    }

    @Test
    void entriesHaveSeveralForms() throws Exception {
        String file = json(
                        DOCKER,
                        "\uFEFF{\r\n'auths':{'a.test':{'auth':'" + AUTH
                                + "\\n'},'b.test':{'username':'bo','password':'pw'},"
                                + "'c.test':{'identityToken':'sesame'},'d.test':null}}\r\n")
                .toString();
        assertThat(find("a.test/a"))
                .isEqualTo(new Login.UserPassword("ann", PASSWORD, file))
                .hasToString(file);
        assertThat(find("b.test/a")).isEqualTo(new Login.UserPassword("bo", "pw", file));
        assertThat(find("c.test/a"))
                .isEqualTo(new Login.IdentityToken("sesame", file))
                .hasToString(file);
        assertThat(user("d.test/a")).contains("docker login");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'auths':{'r.test':{'auth':'sesame",
                "['sesame']",
                "{'auths':{'r.test':{'auth':'sesame!'}}}",
                "{'auths':{'r.test':{'auth':'sesame'}}}"
            })
    void aBrokenFileIsNamedAndNotShown(String text) throws Exception {
        Path file = json(DOCKER, text);
        assertThat(user("r.test/a"))
                .contains("no login was sent", file.toString())
                .doesNotContain("sesame");
    }

    @Test
    void aRegistrysHelperComesBeforeTheStoreAndThatBeforeAnEntry() throws Exception {
        helper("own", "echo '{\"Username\":\"own\",\"Secret\":\"s\"}'");
        helper("store", ECHO);
        json(
                DOCKER,
                "{'credsStore':'store','credHelpers':{'a.test':'own','c.test':''},'auths':{'https://d.test':{},"
                        + String.join(",", entry("a.test", "file"), entry("b.test", "file"), entry("c.test", "file"))
                        + "}}");
        assertThat(user("a.test/a")).isEqualTo("own");
        assertThat(user("b.test/a")).isEqualTo("b.test");
        assertThat(user("c.test/a")).isEqualTo("file");
        assertThat(user("d.test/a")).isEqualTo("https://d.test");
        assertThat(user("python")).isEqualTo("https://index.docker.io/v1/");
    }

    @Test
    void aStoreWithoutAnEntryOrAProgramGivesWayToTheFile() throws Exception {
        json(DOCKER, "{'credsStore':'store','auths':{" + entry("r.test", "file") + "}}");
        assertThat(user("r.test/a")).isEqualTo("file");
        helper("store", "echo credentials not found in native keychain; exit 1");
        assertThat(user("r.test/a")).isEqualTo("file");
        assertThat(user("other.test/a")).contains("docker login");
    }

    @Test
    void aHelperMayGiveAnIdentityTokenAndLeaveAnAgent() throws Exception {
        json(DOCKER, "{'credsStore':'h'}");
        helper("h", "sleep 600 & echo $! >" + root + "/agent; echo '{\"Username\":\"<token>\",\"Secret\":\"sesame\"}'");
        Login login = find("r.test/a");
        ProcessHandle agent = ProcessHandle.of(
                        Long.parseLong(Files.readString(root.resolve("agent")).strip()))
                .orElseThrow();
        agent.destroy();
        assertThat(login)
                .isInstanceOfSatisfying(
                        Login.IdentityToken.class,
                        identity -> assertThat(identity.token()).isEqualTo("sesame"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "echo sesame; echo sesame >&2; exit 3|exits with 3",
                "echo sesame|prints no JSON",
                "exec yes sesame|prints more than any login",
                "exec sleep 600|gave no answer in 100 ms"
            })
    void aFailingHelperIsNamedAndNotShown(String script, String message) throws Exception {
        timeouts = script.contains("sleep") ? HASTY : PATIENT;
        json(DOCKER, "{'credHelpers':{'r.test':'h'}}");
        helper("h", script);
        assertThat(user("r.test/a")).contains("docker-credential-h", message).doesNotContain("sesame");
    }

    @Test
    void aHelperIsFoundOnlyByNameInAnAbsoluteFolder() throws Exception {
        helper("h", ECHO);
        Files.createDirectory(root.resolve("bin/docker-credential-"));
        json(DOCKER, "{'credHelpers':{'a.test':'h','b.test':'/../docker-credential-h'}}");
        assertThat(user("a.test/a")).isEqualTo("a.test");
        assertThat(user("b.test/a")).contains("not on the PATH");
        environment.put(
                "PATH",
                Path.of("").toAbsolutePath().relativize(root.resolve("bin")).toString());
        assertThat(user("a.test/a")).contains("not on the PATH");
    }
}
