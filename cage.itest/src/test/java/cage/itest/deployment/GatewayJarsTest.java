package cage.itest.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Applications that lack the gateway's jars, have a Netty of their own, or have no place for its native library. */
class GatewayJarsTest {
    private static final String JDK = System.getProperty("java.home");
    private static final Path SOURCES = Path.of("src/test/application/app");
    private static final Path OLD_NETTY = Path.of("target/netty-4.1").toAbsolutePath();
    private static final String UNWRITABLE = "-Djava.io.tmpdir=/proc";
    private static final String ALL = Build.LIB + "/*";

    @TempDir
    static Path classes;

    @TempDir
    Path dir;

    @BeforeAll
    static void compile() {
        Build.tool(
                "javac",
                "-proc:none",
                "-cp",
                Build.TEST_CLASS_PATH,
                "-d",
                classes,
                SOURCES.resolve("Filtered.java"),
                SOURCES.resolve("netty/OwnNetty.java"));
    }

    @Test
    void noOtherModuleDependsOnTheGatewayOrItsLibraries() throws IOException {
        try (Stream<Path> modules = Files.list(Path.of(".."))) {
            List<String> dependent = new ArrayList<>();
            for (Path module : modules.toList()) {
                Path pom = module.resolve("pom.xml");
                if (Files.exists(pom) && Files.readString(pom).matches("(?s).*(netty|bouncycastle|cage.gateway).*")) {
                    dependent.add(module.getFileName().toString());
                }
            }
            assertThat(dependent)
                    .containsExactlyInAnyOrder(
                            "cage.gateway", "cage.gateway.http", "cage.cli", "cage.bench", "cage.itest");
        }
    }

    @Test
    void withoutTheGatewayOtherNetworksWorkAndTheModuleIsNamed() throws Exception {
        assertThat(run(jars("(cage.(api|core|backend.helper)|slf4j)-.*"), "app.Filtered", "host", "filtered"))
                .matches("host: hello\nfiltered refused: .*the module cage\\.gateway\\b(?!\\.http).*\n");
    }

    @Test
    void withoutTheModuleForSecretsOnlyASecretIsRefused() throws Exception {
        assertThat(run(jars("(?!cage.gateway.http|bcprov).*"), "app.Filtered", "filtered", "secret"))
                .matches("filtered: hello\nsecret refused: .*the module cage\\.gateway\\.http.*\n");
    }

    @Test
    void aMissingNativeJarIsNamed() throws Exception {
        assertThat(run(jars("(?!netty-transport-native-epoll).*"), "app.Filtered", "filtered"))
                .matches(
                        "filtered refused: .*add io.netty:netty-transport-native-epoll with the classifier linux-.*\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"(?!netty).*", ".*"})
    void anOlderNettyIsNamedWhetherItReplacesOrHidesOurs(String kept) throws Exception {
        assertThat(run(OLD_NETTY + "/*:" + jars(kept), "app.Filtered", "filtered", "host"))
                .matches("filtered refused: .*needs Netty 4\\.2.* 4\\.1\\.\\d+.*netty-bom\nhost: hello\n");
    }

    @Test
    void anApplicationCanUseItsNettyFirst() throws Exception {
        assertThat(run(ALL, "app.netty.OwnNetty", "own", "filtered"))
                .isEqualTo("own: true\nfiltered: hello\nnew properties: []\nown loggers: true\n");
    }

    @Test
    void orAfterTheReadyLibraryWasLoaded() throws Exception {
        assertThat(run(ALL, UNWRITABLE, "app.netty.OwnNetty", "filtered", "own"))
                .isEqualTo("filtered: hello\nown: true\nnew properties: []\nown loggers: true\n");
    }

    @Test
    void jarsFromElsewhereTakeEitherOfCagesProperties() throws Exception {
        String jars = copyOfTheJars();
        Path temporary = Files.createDirectory(dir.resolve("tmp"));

        assertThat(run(jars, UNWRITABLE, "-Dcage.native.dir=" + readyFiles(), "app.Filtered", "filtered"))
                .isEqualTo("filtered: hello\n");
        assertThat(run(jars, UNWRITABLE, "-Dcage.tmpdir=" + temporary, "app.Filtered", "filtered"))
                .isEqualTo("filtered: hello\n");
        assertThat(temporary).isEmptyDirectory();
    }

    @Test
    void withNoPlaceForTheLibraryEveryLaunchGivesTheCauseAndTheRemedy() throws Exception {
        String jars = copyOfTheJars();
        Path ready = Files.createDirectories(
                dir.resolve("lib/native").resolve(readyFiles().getFileName()));
        for (String file : List.of("cage-init", "cage-helper")) {
            Files.copy(readyFiles().resolve(file), ready.resolve(file));
        }

        assertThat(run(jars, UNWRITABLE, "app.Filtered", "host", "filtered", "filtered"))
                .matches("host: hello\n(filtered refused: .*cannot unpack libnetty\\S* in /proc.*"
                        + "cage\\.tmpdir.*cage\\.native\\.dir.*\n){2}");
    }

    @ParameterizedTest
    @MethodSource("cage.itest.deployment.ApplicationTest#jdks")
    void theCommandWarnsOfNothing(String jdk) throws Exception {
        ProcessBuilder cage = new ProcessBuilder(
                        Build.DISTRIBUTION + "/bin/cage",
                        "run",
                        "--host-service=api.test:443=127.0.0.1:1",
                        "--secret=TOKEN@api.test",
                        "sh",
                        "-c",
                        "getent hosts api.test >/dev/null && echo found")
                .redirectErrorStream(true);
        cage.environment().put("JAVA_HOME", jdk);
        cage.environment().put("TOKEN", "a-token-of-the-test");

        assertThat(Build.outputOf(cage, dir)).isEqualTo("found\n");
    }

    private static Path readyFiles() {
        return Build.LIB.resolve("native").resolve(System.getProperty("os.arch").replace("amd64", "x86_64"));
    }

    private String copyOfTheJars() throws IOException {
        Path lib = Files.createDirectory(dir.resolve("lib"));
        for (Path jar : Build.jarsIn(Build.LIB)) {
            Files.copy(jar, lib.resolve(jar.getFileName()));
        }
        return lib + "/*";
    }

    private static String jars(String names) throws IOException {
        return Build.jarsIn(Build.LIB).stream()
                .filter(jar -> jar.getFileName().toString().matches(names))
                .map(Path::toString)
                .collect(Collectors.joining(":"));
    }

    private String run(String jars, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(
                List.of(JDK + "/bin/java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classes + ":" + jars));
        command.addAll(List.of(arguments));
        return Build.outputOf(new ProcessBuilder(command), dir);
    }
}
