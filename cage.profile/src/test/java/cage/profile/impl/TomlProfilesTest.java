package cage.profile.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import cage.api.PolicyOption;
import cage.api.ProfileFormat;
import cage.api.SandboxPolicy;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Positive;

class TomlProfilesTest {
    private static final Path FORMAT_1 = Path.of("src/test/resources/format-1").toAbsolutePath();

    private final ProfileFormat format =
            ServiceLoader.load(ProfileFormat.class).findFirst().orElseThrow();

    @Example
    void aWrittenProfileReadsAsAPersonWouldTypeIt() {
        SandboxPolicy policy = SandboxPolicy.builder()
                .readOnly("/srv/in", "/in")
                .env("TOKEN", "s3cret")
                .newSession(true)
                .timeout(Duration.ofSeconds(90))
                .processes(64)
                .build();

        assertThat(format.write(PolicyOption.describe(policy))).isEqualTo("""
                ro = ["/srv/in:/in"]
                keep-env = ["TOKEN"]
                new-session = true
                timeout = "1m30s"
                processes = 64
                """);
    }

    @Example
    void everyKeyLoadsAgainFromAnotherFolder() throws IOException {
        Map<String, List<String>> options = PolicyOption.describe(format.load("everything.toml", FORMAT_1));

        assertThat(PolicyOption.describe(read(format.write(options)))).isEqualTo(options);
    }

    @Example
    void anOptionOfALaterReleaseIsWrittenAndThenRefused() {
        String profile = format.write(Map.of("gpu = 1\nx", List.of("0")));

        assertThat(profile).hasLineCount(1);
        assertThatIOException().isThrownBy(() -> read(profile)).withMessageContaining("unknown key");
    }

    @Example
    void aBareWordIsANameAndNeverAFileHere() {
        assertThatIOException()
                .isThrownBy(() -> format.load("README.md", FORMAT_1))
                .withMessageContainingAll("no profile is named", "/cage/README.md.toml", "./README.md");
    }

    @Property(seed = "20261", tries = 300)
    void anyPolicyLoadsAgain(
            @ForAll("names") String source,
            @ForAll("names") String target,
            @ForAll @Positive long size,
            @ForAll @Positive long nanos,
            @ForAll boolean flag)
            throws IOException {
        SandboxPolicy policy = SandboxPolicy.builder()
                .readOnly("/s" + source, "/t" + target)
                .readOnly("/s" + target, "/u" + source)
                .tmpfs("/v" + target, size)
                .directory("/d" + target)
                .keepEnv("K" + source.replace('=', '-'))
                .hostname(Long.toString(size))
                .memory(size)
                .timeout(Duration.ofNanos(nanos))
                .pidNamespace(flag)
                .build();

        String profile = format.write(PolicyOption.describe(policy));

        assertThat(read(profile)).isEqualTo(policy);
        assertThat(profile).matches("[\\n -~]*");
    }

    @Property(seed = "20262", tries = 500)
    void aDamagedProfileLoadsOrNamesALine(
            @ForAll @IntRange(max = 600) int at, @ForAll @IntRange(max = 8) int removed, @ForAll("noise") String noise)
            throws IOException {
        String profile = new StringBuilder(Files.readString(FORMAT_1.resolve("everything.toml")))
                .replace(at, at + removed, noise)
                .toString();
        try {
            read(profile);
        } catch (IOException e) {
            assertThat(e).hasMessageMatching("profile, line \\d+\\P{Cntrl}+");
        }
    }

    @Provide
    Arbitrary<String> names() {
        return Arbitraries.of(" ", "a", "\"", "'", "\\", ":", "=", "#", ",", "\r", "\n", "\u001b", "\u007f", "ż", "🐢")
                .list()
                .ofMaxSize(30)
                .map(parts -> String.join("", parts));
    }

    @Provide
    Arbitrary<String> noise() {
        return Arbitraries.strings()
                .withChars("[]{}\"'\\=.,:#\n\r\0 -+_019aeux\ud800")
                .ofMaxLength(6);
    }

    private SandboxPolicy read(String profile) throws IOException {
        return format.read(new StringReader(profile), Path.of("/elsewhere"));
    }
}
