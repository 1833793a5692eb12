package cage.itest.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The inside of the modules, as docs/architecture.md describes it. */
class StructureTest {
    private static JavaClasses core;

    @BeforeAll
    static void readClasses() {
        ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
        core = new ClassFileImporter().importPath("../cage.core/target/classes");
    }

    /** It reads the source, since a class file does not tell whose constants it has. A dot is the root package. */
    @ParameterizedTest
    @CsvSource({
        "cage.core, spi host ceiling wire seccomp cow.store cow.history cow system plan explain names history sandbox launch doctor bootstrap",
        "cage.gateway, spi natives io dns inspect route keeper .",
        "cage.image, manifest registry source cache .",
        "cage.shell, dto view . terminal verbs gogo",
        "cage.bench, support measure soak ."
    })
    void aPackageUsesOnlyThoseBeforeIt(String module, String packages) throws IOException {
        List<String> order = List.of(packages.split(" "));
        Pattern mention =
                Pattern.compile("(package )?" + Pattern.quote(module) + "((?:\\.[a-z]+)*?)(?:\\.impl)?(?:;|\\.[A-Z])");
        List<String> seen = new ArrayList<>();
        for (Path file : sources(Path.of("..", module, "src/main/java"))) {
            Matcher found = mention.matcher(Files.readString(file));
            assertThat(found.find() && found.group(1) != null)
                    .as("%s starts with its package", file)
                    .isTrue();
            String own = packageIn(found);
            assertThat(order).contains(own);
            seen.add(own);
            while (found.find()) {
                assertThat(packageIn(found)).as("what %s uses", file).isIn(order.subList(0, order.indexOf(own) + 1));
            }
        }
        assertThat(seen)
                .containsAll(order.stream().filter(name -> !name.equals(".")).toList());
    }

    @ParameterizedTest
    @CsvSource({
        "cage.core.plan.impl.SandboxPlan.<init>, Gate",
        "cage.core.plan.impl.Root.of, Gate",
        "cage.core.plan.impl.Confinement.of, Gate",
        "cage.api.SandboxPolicy.pidNamespace, Confinement"
    })
    void whatIsDecidedOnceHasOneCaller(String method, String caller) {
        assertThat(callersOf(method))
                .map(name -> name.substring(name.lastIndexOf('.') + 1))
                .containsOnly(caller);
    }

    @Test
    void onlyThePackageHostReadsSystemProperties() {
        assertThat(Stream.of(
                                "System.getProperty",
                                "System.getProperties",
                                "Boolean.getBoolean",
                                "Integer.getInteger",
                                "Long.getLong")
                        .flatMap(method -> callersOf("java.lang." + method)))
                .isNotEmpty()
                .allMatch(name -> name.startsWith("cage.core.host."));
    }

    @Test
    void noTwoClassesShareASimpleName() throws IOException {
        List<Path> names = new ArrayList<>();
        try (Stream<Path> modules = Files.list(Path.of(".."))) {
            for (Path module : modules.toList()) {
                for (Path folder : List.of(module.resolve("src/main/java"), module.resolve("src/test/java"))) {
                    if (Files.isDirectory(folder)) {
                        sources(folder).forEach(file -> names.add(file.getFileName()));
                    }
                }
            }
        }
        assertThat(names).contains(Path.of("Cage.java")).doesNotHaveDuplicates();
    }

    private static Stream<String> callersOf(String method) {
        return core.stream()
                .flatMap(type -> type.getCodeUnitAccessesFromSelf().stream())
                .filter(access -> access.getTarget().getFullName().startsWith(method + "("))
                .map(access -> access.getOriginOwner().getName());
    }

    private static String packageIn(Matcher mention) {
        return mention.group(2).isEmpty() ? "." : mention.group(2).substring(1);
    }

    private static List<Path> sources(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(file -> file.getFileName().toString().matches("\\w+\\.java"))
                    .toList();
        }
    }
}
