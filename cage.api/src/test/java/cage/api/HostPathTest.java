package cage.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HostPathTest {
    private static final String NAME = "żółw 猫+%41*?#🐢";

    /** Makes a folder in its working directory, and prints what it learns of the name on each way back. */
    static final class RoundTrip {
        public static void main(String[] arguments) throws IOException {
            Files.createDirectory(HostPath.of(NAME).toPath());
            Path found;
            try (Stream<Path> files = Files.list(Path.of("").toAbsolutePath())) {
                found = files.findFirst().orElseThrow();
            }
            SandboxPolicy.Builder policy = SandboxPolicy.builder();
            PolicyOption.named("rootfs").orElseThrow().apply(policy, "root", found);
            for (Object line : List.of(
                    new String(HostPath.of(found).toBytes(), UTF_8),
                    HostPath.of(found),
                    policy.build().rootfs().orElseThrow(),
                    HostPath.of(found.getFileName()),
                    Text.fileName(found),
                    HostPath.of(arguments[0] + "//" + NAME + "/").toPath().equals(found),
                    HostPath.of(arguments[0] + "/" + NAME).equals(HostPath.of(found)))) {
                System.out.write((line + "\n").getBytes(UTF_8));
            }
            System.out.flush();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"C", "C.UTF-8"})
    void aNameKeepsItsBytesUnderAnyLocale(String locale, @TempDir Path scratch) throws Exception {
        Path folder = scratch.toRealPath();
        ProcessBuilder java = new ProcessBuilder(
                        System.getProperty("java.home") + "/bin/java",
                        "-cp",
                        System.getProperty("java.class.path"),
                        RoundTrip.class.getName(),
                        folder.toString())
                .directory(folder.toFile())
                .redirectErrorStream(true);
        java.environment().clear();
        java.environment().put("LC_ALL", locale);

        String output = new String(java.start().getInputStream().readAllBytes(), UTF_8);

        String path = folder + "/" + NAME;
        assertThat(output.lines()).containsExactly(path, path, path + "/root", NAME, NAME, "true", "true");
    }

    @Test
    void namesThatAreNotUtf8KeepTheirBytesAndStayApart() {
        HostPath one = HostPath.of(Path.of(URI.create("file:///%FE")));
        HostPath other = HostPath.of(Path.of(URI.create("file:///%FF")));

        assertThat(one.toBytes()).containsExactly('/', 0xfe);
        assertThat(List.of(one, other, HostPath.of("/\ufffd"))).doesNotHaveDuplicates();
    }

    @Test
    void aRelativePathStartsAtTheWorkingDirectory() {
        assertThat(HostPath.of(Path.of(""))).isEqualTo(HostPath.of("."));
        assertThat(HostPath.of("a").toPath()).isEqualTo(Path.of("a").toAbsolutePath());
    }

    @Test
    void aPathOfAnotherFileSystemIsRefused() {
        Path inImage = FileSystems.getFileSystem(URI.create("jrt:/")).getPath("/modules");

        assertThatIllegalArgumentException().isThrownBy(() -> HostPath.of(inImage));
    }
}
