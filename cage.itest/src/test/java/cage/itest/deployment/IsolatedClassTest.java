package cage.itest.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.loader.tools.Library;
import org.springframework.boot.loader.tools.LibraryScope;
import org.springframework.boot.loader.tools.Repackager;

/** An application runs one of its classes through JavaCommand, however it was started, with secrets all around it. */
class IsolatedClassTest {
    private static final String JDKS = "cage.itest.deployment.ApplicationTest#jdks";
    private static final Path SOURCES = Path.of("src/test/isolating").toAbsolutePath();
    private static final String OWN_JDK = System.getProperty("java.home");
    private static final String MAIN = "service.Service";

    /** The application's folder. It has {@code service.jar}, and the libraries in {@code lib}. */
    @TempDir
    static Path app;

    @TempDir
    Path dir;

    @BeforeAll
    static void build() throws IOException {
        Path lib = Files.createDirectory(app.resolve("lib"));
        for (Path jar : Build.jarsIn(Build.LIB)) {
            if (jar.getFileName().toString().matches("(cage\\.(api|core|backend\\.helper)|slf4j-api).*")) {
                Files.copy(jar, lib.resolve(jar.getFileName()));
            }
        }
        Path library = compile("library");
        Files.copy(SOURCES.resolve("library/library/greeting.txt"), library.resolve("library/greeting.txt"));
        Build.tool("jar", "-cf", lib.resolve("the library+1.jar"), "-C", library, ".");
        Build.tool("jar", "-cf", app.resolve("service.jar"), "-C", compile("service"), ".");
        for (String secret : List.of("planted.env", "lib/planted.properties")) {
            Files.writeString(app.resolve(secret), "secret");
        }
    }

    @ParameterizedTest
    @MethodSource(JDKS)
    void onAClassPathWithAWildcardAndTheWorkingDirectory(String jdk) throws Exception {
        assertRuns(jdk, app, null, "-cp", ".:service.jar:missing.jar:planted.env:lib/*:", MAIN);
    }

    @Test
    void fromFolders() throws Exception {
        assertRuns(OWN_JDK, app, null, "-cp", "service:library:lib/*", MAIN);
    }

    @Test
    void fromTheWorkingDirectoryItself() throws Exception {
        Build.tool("jar", "-cf", dir.resolve("planted.jar"), "-C", app, "planted.env");
        Path classes = Files.createDirectory(dir.resolve("service"));
        for (String name : List.of("Service.class", "Worker.class")) {
            Files.copy(app.resolve("service/service/" + name), classes.resolve(name));
        }
        Files.writeString(classes.resolve("planted.txt"), "secret");

        assertRuns(OWN_JDK, dir, null, "-cp", ".:" + app + "/lib/*", MAIN);
    }

    @ParameterizedTest
    @MethodSource(JDKS)
    void fromAJarWhoseManifestNamesTheRest(String jdk) throws Exception {
        StringBuilder manifest = new StringBuilder("Main-Class: " + MAIN + "\nClass-Path: .\n  service.jar\n");
        for (Path jar : Build.jarsIn(app.resolve("lib"))) {
            manifest.append("  " + app.toUri().relativize(jar.toUri()) + "\n");
        }
        Path jar = app.resolve("launcher.jar");
        Build.tool("jar", "-cfm", jar, Files.writeString(dir.resolve("manifest"), manifest));

        assertRuns(jdk, dir, null, "-jar", Files.createSymbolicLink(dir.resolve("link.jar"), jar) + "");
    }

    @ParameterizedTest
    @MethodSource(JDKS)
    void onTheModulePath(String jdk) throws Exception {
        assertRuns(jdk, app, "service", "-p", "service.jar:lib", "-m", "service/" + MAIN);
    }

    @Test
    void asAModuleInTheWorkingDirectory() throws Exception {
        assertRuns(OWN_JDK, app.resolve("service"), "service", "-p", ".:../lib", "-m", "service/" + MAIN);
    }

    @Test
    void onTheClassPathWithALibraryOnTheModulePath() throws Exception {
        assertRuns(OWN_JDK, app, null, "-p", "lib", "--add-modules", "library,cage.api", "-cp", "service.jar", MAIN);
    }

    @ParameterizedTest
    @MethodSource(JDKS)
    void inASpringBootJar(String jdk) throws Exception {
        assertRuns(jdk, dir, null, "-jar", repackaged("boot app.jar", app.resolve("service"), "service"));
    }

    @Test
    void inASpringBootWar() throws Exception {
        Path classes = Files.createDirectories(dir.resolve("war/WEB-INF/classes/service"));
        for (String name : List.of("Service.class", "Worker.class")) {
            Files.copy(app.resolve("service/service/" + name), classes.resolve(name));
        }

        assertRuns(OWN_JDK, dir, null, "-jar", repackaged("boot.war", dir.resolve("war"), "WEB-INF"));
    }

    /** The copy keeps the links of a packaged JDK, and gets one more to a folder that no sandbox has by default. */
    @Test
    void onAJdkOutsideUsr() throws Exception {
        Path jdk = dir.resolve("some where/jdk");
        String script = """
                mkdir -p "$1" settings && cd "$1" && cp -R "$0"/bin "$0"/lib . && cp -RL "$0"/conf .
                mv conf/security/java.security ../../settings && ln -s ../../../../settings/java.security conf/security
                touch conf/planted.properties conf/management/planted.password ../../settings/planted
                """;
        output(dir, List.of("sh", "-ec", script, OWN_JDK, jdk.toString()));

        assertRuns(jdk.toString(), app, null, "-cp", "service.jar:lib/*", MAIN);
    }

    private static Path compile(String module) throws IOException {
        Path classes = app.resolve(module);
        try (Stream<Path> files = Files.walk(SOURCES.resolve(module))) {
            Stream<Object> options = Stream.of("--release", "17", "-p", app.resolve("lib"), "-d", classes);
            Stream<Path> sources = files.filter(file -> file.toString().endsWith(".java"));
            Build.tool("javac", Stream.concat(options, sources).toArray());
        }
        return classes;
    }

    private String repackaged(String name, Path folder, String content) throws IOException {
        Path archive = dir.resolve(name);
        Build.tool("jar", "-cf", archive, "-C", folder, content);
        Repackager repackager = new Repackager(archive.toFile());
        repackager.setMainClass(MAIN);
        repackager.repackage(callback -> {
            for (Path library : Build.jarsIn(app.resolve("lib"))) {
                callback.library(new Library(library.toFile(), LibraryScope.COMPILE));
            }
        });
        return archive.toString();
    }

    private void assertRuns(String jdk, Path folder, String module, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(jdk + "/bin/java", "-XX:TieredStopAtLevel=1", "-Dkey=planted"));
        command.addAll(List.of(arguments));

        assertThat(output(folder, command))
                .isEqualTo("""
                hello [@a, b c] from pid 2
                module %s
                JDK %s
                settings true true true
                secrets []
                """.formatted(module, Path.of(jdk).toRealPath()));
    }

    private String output(Path folder, List<String> command) throws Exception {
        ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
        builder.environment().put("JAVA_TOOL_OPTIONS", "-Dtoken=planted");
        return Build.outputOf(builder, dir);
    }
}
