package cage.profile.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import cage.api.Ceiling;
import cage.api.ProfileFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CeilingEntriesTest {
    private static final Path STORED = Path.of("src/test/resources/ceiling-1/platform.toml");

    private final ProfileFormat format = new TomlProfiles();

    @TempDir
    Path folder;

    @Test
    void aStoredCeilingHasAnEntryForEachValueWithItsLine() throws IOException {
        Ceiling ceiling = format.loadCeiling(STORED);

        assertThat(ceiling.source()).isEqualTo(STORED.toAbsolutePath().toString());
        assertThat(ceiling.base()).isEqualTo(STORED.toAbsolutePath().getParent());
        assertThat(entries(ceiling))
                .containsExactly(
                        "3 ro /srv/tests",
                        "5 ro tools",
                        "7 rw ",
                        "8 allow-host a.test",
                        "8 allow-host *.b.test",
                        "9 memory 1G",
                        "10 processes 256",
                        "11 fake-root true",
                        "12 max-sandboxes 8",
                        "13 total-memory 4G",
                        "14 queue-size 100",
                        "15 queue-timeout 30s",
                        "18 env TZ=UTC",
                        "21 label env=prod",
                        "22 label cost-center=7");
    }

    @Test
    void crlfAndAByteOrderMarkChangeNothing() throws IOException {
        assertThat(entries(load("\uFEFF" + Files.readString(STORED).replace("\n", "\r\n"))))
                .isEqualTo(entries(format.loadCeiling(STORED)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", " \n\t\r\n", "\uFEFF"})
    void aBlankFileIsAnErrorButACommentIsACeiling(String blank) throws IOException {
        assertThatIOException().isThrownBy(() -> load(blank)).withMessageContaining("it is empty");
        assertThat(load(blank + "# Grants nothing.").entries()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ro = "/a";max-sandboxs = 4   | line 2: unknown key "max-sandboxs"; the nearest known key is "max-sandboxes"
            r0 = []                      | line 1: unknown key "r0"
            [limits];memory = "1G"       | line 1: unknown key "limits"
            memory = 1.5                 | line 1: memory takes text in quotes
            ro = [;"/a",;"",;]           | line 3: ro has no value
            ro = [["/a"]]                | line 1: ro takes text in quotes
            [env];A = 1;cpus = "0"       | line 3: cpus stands in the table [env]
            [env];image = "a"            | line 2: image stands in the table [env]
            [env];max-boxes = 1          | line 2: max-boxes stands in the table [env]
            [label];queue-size = 1       | line 2: queue-size stands in the table [label]
            [label];timout = "1s"        | line 2: timout stands in the table [label]
            [label];env = "A=b"          | line 2: env stands in the table [label]
            [label];app.name = "a"       | put a name with a dot in quotes
            [env];"A=B" = "c"            | line 2: the name of a variable cannot contain =
            """)
    void aMistakeIsNamedWithItsLine(String lines, String message) {
        assertThatIOException()
                .isThrownBy(() -> load(lines.replace(';', '\n')))
                .withMessageStartingWith("ceiling " + folder.resolve("ceiling.toml") + ", line ")
                .withMessageContaining(message);
    }

    @Test
    void aFifoAndAFolderAreRefusedWithoutWaiting() throws Exception {
        Path fifo = folder.resolve("fifo");
        assertThat(new ProcessBuilder("mkfifo", fifo.toString()).start().waitFor())
                .isZero();

        for (Path path : List.of(fifo, folder)) {
            assertThatIOException()
                    .isThrownBy(() -> format.loadCeiling(path))
                    .withMessageContaining("not a regular file");
        }
    }

    @Test
    void anInterruptedThreadCanReadOne() throws IOException {
        Thread.currentThread().interrupt();
        try {
            assertThat(format.loadCeiling(STORED).entries()).isNotEmpty();
        } finally {
            assertThat(Thread.interrupted()).isTrue();
        }
    }

    @Test
    void aConfigurationHasTypedValuesOrText() throws IOException {
        Ceiling ceiling = format.readCeiling(Map.of(
                "service.pid", "cage.ceiling",
                "allow-host", "[::1]:443",
                "connect-ports", "80,443",
                "cow", " [ \"/c\", '/d,e' ] ",
                "env.A", "\"b\" ",
                "label.team", "\"red\"",
                "max-sandboxes", 4,
                "memory", "\"1G\"",
                "ro", new String[] {"/a", "/b"},
                "rw", "[]"));

        assertThat(ceiling.source()).isEqualTo("configuration cage.ceiling");
        assertThat(entries(ceiling))
                .containsExactly(
                        "0 allow-host [::1]:443",
                        "0 connect-ports 80,443",
                        "0 cow /c",
                        "0 cow /d,e",
                        "0 env A=\"b\" ",
                        "0 label team=red",
                        "0 max-sandboxes 4",
                        "0 memory 1G",
                        "0 ro /a",
                        "0 ro /b",
                        "0 rw ");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ro          | /a, /b       | ro has a comma; write a list as ["one", "two"]
            ro          | [/a, /b]     | write a list as ["one", "two"]
            ro          | "/a", "/b"   | write a list as ["one", "two"]
            memory      | ' '          | memory has no value
            memroy      | 1G           | the nearest known key is "memory"
            service.pid | cage.ceiling | it is empty
            """)
    void aMistakeInAConfigurationIsNamed(String key, String value, String message) {
        assertThatIOException()
                .isThrownBy(() -> format.readCeiling(Map.of(key, value)))
                .withMessageStartingWith("ceiling configuration cage.ceiling: ")
                .withMessageContaining(message);
    }

    private Ceiling load(String toml) throws IOException {
        return format.loadCeiling(Files.writeString(folder.resolve("ceiling.toml"), toml));
    }

    private static List<String> entries(Ceiling ceiling) {
        return ceiling.entries().stream()
                .map(entry -> entry.line().orElse(0) + " " + entry.key() + " " + entry.value())
                .toList();
    }
}
