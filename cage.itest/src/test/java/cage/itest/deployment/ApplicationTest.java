package cage.itest.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.loader.tools.Library;
import org.springframework.boot.loader.tools.LibraryScope;
import org.springframework.boot.loader.tools.Repackager;

/** One application, with listeners that throw and block, deployed in each way that needs no OSGi. */
class ApplicationTest {
    private static final Path SOURCES = Path.of("src/test/application").toAbsolutePath();
    private static final Path MAIN = SOURCES.resolve("app/Main.java");
    private static final Path FILTERED = SOURCES.resolve("app/Filtered.java");
    private static final Path METERED = SOURCES.resolve("app/Metered.java");
    private static final String COMPILE_PATH =
            Build.TEST_CLASS_PATH + ":../cage.profile/target/classes:../cage.metrics/target/classes";
    private static final String MODULE_PATH = Build.LIB + ":" + Build.METRICS;
    private static final String SPRING_BOOTS_OWN =
            ".*/(spring|micrometer|prometheus|jackson|HdrHistogram|LatencyUtils)-[^/]*";

    private static String image;

    @TempDir
    Path dir;

    @BeforeAll
    static void makeAnImage(@TempDir Path folder) throws Exception {
        image = Build.image(folder);
    }

    /** The JDK of the build, and the one that {@code cage.itest.jdk} may name. */
    static Stream<String> jdks() {
        return Stream.of(System.getProperty("java.home"), System.getProperty("cage.itest.jdk", ""))
                .filter(home -> !home.isEmpty());
    }

    @ParameterizedTest
    @MethodSource("jdks")
    void runsOnTheClassPath(String jdk) throws Exception {
        Path jar = jar("-cp", COMPILE_PATH, MAIN);

        assertRuns(jdk, "-cp", jar + ":" + Build.LIB + "/*:" + Build.METRICS + "/*", "app.Main");
    }

    @ParameterizedTest
    @MethodSource("jdks")
    void runsOnTheModulePath(String jdk) throws Exception {
        Path jar = jar("-p", MODULE_PATH, MAIN, SOURCES.resolve("module-info.java"));

        assertRuns(jdk, "-p", jar + ":" + MODULE_PATH, "-m", "app/app.Main");
    }

    @ParameterizedTest
    @MethodSource("jdks")
    void runsInASpringBootJar(String jdk) throws Exception {
        Path jar = jar("-cp", COMPILE_PATH, MAIN, SOURCES.resolve("app/boot/Application.java"));
        List<Path> libraries = new ArrayList<>(Build.jarsIn(Build.LIB));
        libraries.addAll(Build.jarsIn(Build.METRICS));
        libraries.removeIf(library -> library.toString().matches(SPRING_BOOTS_OWN));
        Stream.of(Build.TEST_CLASS_PATH.split(File.pathSeparator))
                .filter(entry -> entry.matches(SPRING_BOOTS_OWN) && !entry.contains("loader-tools"))
                .forEach(entry -> libraries.add(Path.of(entry)));
        Repackager repackager = new Repackager(jar.toFile());
        repackager.setMainClass("app.boot.Application");
        repackager.repackage(callback -> {
            for (Path library : libraries) {
                callback.library(new Library(library.toFile(), LibraryScope.COMPILE));
            }
        });

        assertRuns(jdk, "-jar", jar.toString());
    }

    @ParameterizedTest
    @MethodSource("jdks")
    void runsInAShadedJar(String jdk) throws Exception {
        List<Path> jars = new ArrayList<>(Build.jarsIn(Build.LIB));
        jars.addAll(Build.jarsIn(Build.METRICS));
        jars.add(jar("-cp", COMPILE_PATH, MAIN));

        assertRuns(jdk, "-cp", ShadedJar.write(dir.resolve("shaded.jar"), jars).toString(), "app.Main");
    }

    private Path jar(Object... javacArguments) {
        Path classes = dir.resolve("classes");
        Path jar = dir.resolve("app.jar");
        Stream<Object> options = Stream.of("--release", "17", "-proc:none", "-d", classes, FILTERED, METERED);
        Build.tool("javac", Stream.concat(options, Stream.of(javacArguments)).toArray());
        Build.tool("jar", "-cf", jar, "-C", classes, ".", "-C", SOURCES, "META-INF");
        return jar;
    }

    private void assertRuns(String jdk, String... arguments) throws Exception {
        Path temporary = Files.createDirectory(dir.resolve("tmp"));
        List<String> command =
                new ArrayList<>(List.of(jdk + "/bin/java", "-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir=" + temporary));
        command.addAll(List.of("-Dapp.image=" + image, "-Dcage.image.dir=" + dir));
        command.addAll(List.of(arguments));

        assertThat(Build.outputOf(new ProcessBuilder(command), dir)).isEqualTo("""
                pid 2
                started on helper, ended with 0, failed
                pid 2
                started on jnr, ended with 0, failed
                metered 2 launches, 2 successes and 0 live
                from an image
                secret: hello
                own gateway: hello
                """);
        assertThat(temporary).isEmptyDirectory();
    }
}
