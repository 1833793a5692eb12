package cage.profile;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import cage.api.Network;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProfilesTest {
    private static final Path FORMAT_1 = Path.of("src/test/resources/format-1").toAbsolutePath();

    @TempDir
    Path folder;

    @Test
    void relativePathsStartAtTheFile() throws IOException {
        assertThat(Profiles.load(FORMAT_1.resolve("convert.toml")))
                .isEqualTo(SandboxPolicy.builder()
                        .readOnly("/srv/in", "/in")
                        .readOnly(FORMAT_1 + "/fonts", "/usr/local/share/fonts")
                        .writable(FORMAT_1 + "/../out", "/out")
                        .timeout(Duration.ofSeconds(30))
                        .memory(512 << 20)
                        .processes(64)
                        .env("TZ", "Europe/Zürich")
                        .env("WORKERS", "2")
                        .build());
    }

    @Test
    void everyKeyOfTheFirstFormatKeepsItsMeaning() throws IOException {
        assertThat(Profiles.load(FORMAT_1.resolve("everything.toml")))
                .isEqualTo(SandboxPolicy.builder()
                        .readOnly("/srv/data", "/srv/data")
                        .readOnly("/srv/a:b", "/in")
                        .writable("/srv/out", "/out")
                        .copyOnWrite("/srv/checkout", "/work")
                        .tmpfs("/scratch", 64 << 20)
                        .tmpfs("/cache", 512 << 20)
                        .rootfs(FORMAT_1 + "/debian.tar.zst")
                        .mountProc(false)
                        .directory("/work")
                        .env("MODE", "a=b")
                        .env("EMPTY", "")
                        .keepEnv("TERM")
                        .hostname("grader")
                        .user(1001, 1001)
                        .hostUser(70_000, 70_001)
                        .pidNamespace(false)
                        .newSession(true)
                        .network(Network.host().connectOnly(80, 443).bindOnly())
                        .denySyscalls("socket", "chmod", "fchmod")
                        .allowSyscalls(SyscallGroup.DEBUG)
                        .timeout(Duration.ofSeconds(90))
                        .grace(Duration.ofMillis(500))
                        .cpuTime(Duration.ofSeconds(10))
                        .memory(1536L << 20)
                        .processes(64)
                        .maxOutput(10 << 20)
                        .fileSize(1 << 20)
                        .stack(8 << 20)
                        .openFiles(256)
                        .cowSize(2L << 30)
                        .cgroup("/sys/fs/cgroup/jobs")
                        .requireCgroup(true)
                        .build());
    }

    @Test
    void theKeysOfAFilteredNetworkKeepTheirMeaningInAnyOrderAndAsWindowsSavesThem() throws IOException {
        Path file = FORMAT_1.resolve("network.toml");
        SandboxPolicy expected = SandboxPolicy.builder()
                .network(Network.filtered()
                        .allow("packages.example.org:443", "*.cdn.example.org:8443", "xn--bcher-kva.example.org")
                        .deny("private.cdn.example.org")
                        .hostService("db.test:5432=localhost:5432")
                        .hostService("cache.test:80=[::1]:8080")
                        .publish(8080, 80)
                        .secret("TOKEN@api.example.org:X-Key")
                        .log(FORMAT_1.resolve("logs/network.jsonl"))
                        .ownGateway(true)
                        .connectOnly(80, 443))
                .build();

        assertThat(Profiles.load(file)).isEqualTo(expected);
        List<String> lines = new ArrayList<>(Files.readAllLines(file));
        for (int turn = 0; turn < lines.size(); turn++) {
            Collections.rotate(lines, 1);
            String saved = "\uFEFF" + String.join("\r\n", lines);
            assertThat(Profiles.read(new StringReader(saved), FORMAT_1)).isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "allow-host = 'example.org'",
                "deny-host = ['example.org']",
                "host-service = 'db.test:1'",
                "publish = '1:1'",
                "secret = 'A@example.org'",
                "network-log = 'log'",
                "own-gateway = true"
            })
    void aRuleFiltersTheNetworkAndContradictsAnotherModeOnEitherSide(String rule) throws IOException {
        assertThat(read(rule).network().isFiltered()).isTrue();
        for (String mode : List.of("none", "host")) {
            String line = "network = '" + mode + "'";
            for (String profile : List.of(line + "\n" + rule, rule + "\n" + line)) {
                assertThatIOException()
                        .isThrownBy(() -> read(profile))
                        .withMessageStartingWith("profile, line 2: network is " + mode + ", but other keys");
            }
        }
    }

    @Test
    void keysThatHoldNoRuleLeaveTheModeAlone() throws IOException {
        String empty = "allow-host = []\nown-gateway = false\n";

        assertThat(read(empty)).isEqualTo(SandboxPolicy.defaults());
        assertThat(read(empty + "network = 'host'").network()).isEqualTo(Network.host());
    }

    @Test
    void variablesThatAreNamedLikeRulesStayVariablesWithoutAFilteredNetwork() throws IOException {
        assertThat(read("[env]\nsecret = 'a@b'\npublish = '1:1'").env())
                .isEqualTo(Map.of("secret", "a@b", "publish", "1:1"));
    }

    @Test
    void anEmptyProfileIsTheDefaultPolicy() throws IOException {
        assertThat(read("# nothing\n")).isEqualTo(SandboxPolicy.defaults());
    }

    @Test
    void windowsLineEndsAndAByteOrderMarkChangeNothing() throws IOException {
        String clean = "timeout = '2s'\n[env]\nTEXT = '''\none\ntwo'''\n";
        Path saved = Files.writeString(folder.resolve("saved.toml"), "\uFEFF" + clean.replace("\n", "\r\n"));

        assertThat(Profiles.load(saved)).isEqualTo(read(clean));
        assertThat(Profiles.load(saved).env()).isEqualTo(Map.of("TEXT", "one\ntwo"));
    }

    @Test
    void anotherEncodingIsRefusedByName() throws IOException {
        for (byte[] content : new byte[][] {"env = 'A=ü'".getBytes(ISO_8859_1), "timeout = '1s'".getBytes(UTF_16)}) {
            Path file = Files.write(folder.resolve("other.toml"), content);
            assertThatIOException()
                    .isThrownBy(() -> Profiles.load(file))
                    .withMessage("profile " + file + ": it is not UTF-8 text; save it as UTF-8");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "timout, timeout",
        "cpu_time, cpu-time",
        "Memory, memory",
        "mem, memory",
        "max-memory, memory",
        "--network, network",
        "procesess, processes",
        "keepenv, keep-env",
        "hostuser, host-user"
    })
    void anUnknownKeyGetsItsLineAndTheNearestKey(String typed, String nearest) {
        assertThatIOException()
                .isThrownBy(() -> read("# comment\n\n" + typed + " = '1'\n"))
                .withMessage("profile, line 3: unknown key \"%s\"; the nearest known key is \"%s\"", typed, nearest);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            timeout = 30                          | line 1: timeout: expected a duration with a unit
            memory = '0'                          | line 1: memory: expected a positive value
            memory = 1.5                          | line 1: memory takes text in quotes
            timeout = ['1s', '2s']                | line 1: timeout takes one value
            new-session = 'yes'                   | line 1: new-session: expected true or false
            ro = [;'/a',;'/b:c',;]                | line 3: ro: a mount target must be an absolute path
            ro = [['/a']]                         | line 1: ro takes text in quotes
            ro = '/a:/x';grace = '1s';rw = '/b:/x'| line 3: two mounts have the target "/x"
            [limits];memory = '1G'                | line 1: unknown key "limits"
            [network];mode = 'host'               | line 1: network takes text in quotes
            [env];A = 'b';timeout = '1s'          | line 3: timeout stands in the table [env]
            [env];later-limit = '1s'              | line 2: later-limit stands in the table [env]
            [env];secret = ['A@a.test']           | line 2: secret stands in the table [env]
            allow-host = 'a';[env];publish = '1:1'| line 3: publish stands in the table [env]
            allow-host = [;'a.test',;'http://b',;]| line 3: allow-host: expected a host, not a URL
            allow-host = 'a.test, b.test'         | line 1: allow-host: "a.test, b.test" is not a host name
            grace = '1s';network = 'all'          | line 2: network: expected none, host or filtered
            secret = 'A@a.test';[env];A = 'b'     | line 3: the variable A is a secret
            [env];VERSION = 1.10                  | line 2: the variable VERSION takes text in quotes
            [env];'A=B' = 'c'                     | line 2: a variable's name must not
            grace\u00a0= '1s'                      | line 1, column 6: not valid TOML: remove or retype the character U+00A0
            grace = “1s”                          | LEFT DOUBLE QUOTATION MARK
            grace = '1s';timeout = 30s            | line 2, column
            grace = '1s';grace = '2s'             | line 2, column 1: not valid TOML: grace previously defined
            """)
    void aBadValueGetsItsLineAndCause(String lines, String message) {
        assertThatIOException().isThrownBy(() -> read(lines.replace(';', '\n'))).withMessageContaining(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[env]\nKEY = s3cret",
                "[env]\nKEY = 'a' s3cret",
                "[env]\nKEY = \"s3cret",
                "[env]\nKEY = \"s3cret\\u0000\"",
                "[env]\nKEY = \"s3cret\\q\"",
                "[env]\nKEY = ['s3cret']",
                "env = ['=s3cret']",
                "keep-env = ['KEY=s3cret']",
                "secret = 'KEY=s3cret@example.org'",
                "secret = ['s3cret']",
                "evn = ['KEY=s3cret']"
            })
    void noErrorShowsTheValueOfAVariable(String profile) {
        assertThatIOException()
                .isThrownBy(() -> read(profile))
                .satisfies(e -> assertThat(e + " " + e.getCause()).doesNotContain("s3cret"));
    }

    @Test
    void aKeyCannotWriteToTheTerminal() {
        assertThatIOException()
                .isThrownBy(() -> read("\"a\\u001b[2J\\n\" = 1"))
                .withMessageContaining("\"a\\x1b[2J\\n\"");
    }

    @Test
    void aMebibyteIsTheLimit() throws IOException {
        String full = "#" + "é".repeat((1 << 19) - 1) + "\n";

        assertThat(read(full)).isEqualTo(SandboxPolicy.defaults());
        assertThatIOException().isThrownBy(() -> read(full + "\n")).withMessageContaining("larger than 1 MiB");
        assertThatIOException()
                .isThrownBy(() -> Profiles.load(Path.of("/dev/zero")))
                .withMessageContaining("larger than 1 MiB");
    }

    @Test
    void deepNestingIsAnErrorAndNoOverflow() {
        assertThatIOException().isThrownBy(() -> read("ro = " + "[".repeat(100_000)));
        assertThatIOException().isThrownBy(() -> read("a.".repeat(100_000) + "a = 1"));
    }

    @Test
    void aFileThatCannotBeReadIsNamed() {
        Path missing = folder.resolve("missing.toml");

        assertThatIOException()
                .isThrownBy(() -> Profiles.load(missing))
                .withMessage("profile " + missing + ": no such file");
        assertThatIOException().isThrownBy(() -> Profiles.load(folder)).withMessageStartingWith("profile " + folder);
    }

    @Test
    void labelsAreATableAndAVariableMayStillBeNamedLikeALaterOption() throws IOException {
        assertThat(Profiles.load(FORMAT_1.resolve("labels.toml")))
                .isEqualTo(SandboxPolicy.builder()
                        .env("label", "a")
                        .env("cpus", "4")
                        .label("env", "prod")
                        .label("cost-center", "7")
                        .label("app.example.org/name", "grader")
                        .build());
    }

    @Test
    void aKeyUnderTheHeadingOfTheLabelsIsAnErrorButALabelCanHaveItsName() throws IOException {
        assertThatIOException()
                .isThrownBy(() -> read("[label]\nteam = 'red'\nmemory = '1G'"))
                .withMessageStartingWith("profile, line 3: memory stands in the table [label]");

        for (String toml : List.of("label.user = 'a'", "label = {user = 'a'}", "label = ['user=a']")) {
            assertThat(read(toml).labels()).isEqualTo(Map.of("user", "a"));
        }
    }

    @Test
    void theReaderStaysOpen() throws IOException {
        StringReader reader = new StringReader("rw = 'out:/out'");

        assertThat(Profiles.read(reader, Path.of("/srv")))
                .isEqualTo(SandboxPolicy.builder().writable("/srv/out", "/out").build());
        assertThat(reader.read()).isEqualTo(-1);
    }

    private static SandboxPolicy read(String profile) throws IOException {
        return Profiles.read(new StringReader(profile));
    }
}
