package cage.itest.packaging;

import static com.tngtech.archunit.base.DescribedPredicate.describe;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noMethods;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.Locations;
import java.io.IOException;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Who may use what, checked on the classes that are shipped. */
class ModuleRulesTest {
    private static final String EVERYBODY_MAY_USE =
            "java.. cage.api org.jspecify.annotations org.osgi.annotation.. org.osgi.service.*.annotations";

    /** Beside its own packages. No module is given another's {@code impl}, and only the backends and the gateway any of the core. */
    private static final Map<String, String> MAY_USE = Map.ofEntries(
            Map.entry("cage.api", ""),
            Map.entry("cage.core", "cage.api.folders org.slf4j.. org.osgi.framework.. org.osgi.service.cm"),
            Map.entry("cage.backend.helper", "cage.core.spi cage.core.host cage.core.bootstrap org.slf4j.."),
            Map.entry("cage.backend.jnr", "cage.core.spi cage.core.host cage.core.bootstrap org.slf4j.. jnr.."),
            Map.entry("cage.profile", "org.tomlj org.osgi.framework"),
            Map.entry(
                    "cage.archive",
                    "cage.api.folders org.apache.commons.compress.. org.tukaani.xz com.github.luben.zstd"),
            Map.entry(
                    "cage.image",
                    "cage.api.folders cage.api.proxies cage.archive.cache cage.archive.layers"
                            + " com.google.gson.. javax.net.ssl"),
            Map.entry("cage.gateway", "cage.api.proxies cage.core.spi cage.core.host org.slf4j.. io.netty.."),
            Map.entry(
                    "cage.gateway.http",
                    "cage.gateway.spi io.netty.buffer javax.net.ssl javax.security.auth.x500 org.bouncycastle.asn1.."),
            Map.entry("cage.metrics", "io.micrometer.core.instrument.. jdk.jfr org.osgi.framework"),
            Map.entry(
                    "cage.shell",
                    "picocli com.google.gson com.github.difflib.."
                            + " org.apache.felix.service.command org.osgi.framework org.osgi.service.cm"),
            Map.entry(
                    "cage.cli",
                    "cage.shell cage.shell.verbs cage.shell.dto picocli"
                            + " org.apache.felix.. org.jline.. org.osgi.framework.. sun.misc"));

    private static JavaClasses shipped;

    @BeforeAll
    static void readClasses() throws IOException {
        ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
        List<URL> jars = new ArrayList<>();
        for (Path jar : Shipped.modules()) {
            jars.add(jar.toRealPath().toUri().toURL());
        }
        shipped = new ClassFileImporter().importLocations(Locations.of(jars));
    }

    @ParameterizedTest
    @MethodSource("cage.itest.packaging.Shipped#modules")
    void aModuleUsesOnlyWhatItMay(Path jar) {
        String module = Shipped.artifact(jar);
        assertThat(MAY_USE).containsKey(module);
        String[] allowed =
                (EVERYBODY_MAY_USE + " " + MAY_USE.get(module)).trim().split(" ");
        String[] nested = MAY_USE.keySet().stream()
                .filter(other -> other.startsWith(module + "."))
                .map(other -> other + "..")
                .toArray(String[]::new);
        DescribedPredicate<JavaClass> own = resideInAPackage(module + "..").and(resideOutsideOfPackages(nested));

        classes()
                .that(own)
                .should()
                .onlyDependOnClassesThat(resideInAnyPackage(allowed)
                        .or(own)
                        .or(describe(
                                "are primitive",
                                type -> type.getBaseComponentType().isPrimitive())))
                .check(shipped);
    }

    @Test
    void whatIsExportedShowsNothingThatIsPrivate() {
        Set<String> exported = Set.of(
                "cage.api",
                "cage.api.folders",
                "cage.api.proxies",
                "cage.archive.cache",
                "cage.archive.layers",
                "cage.core.spi",
                "cage.core.host",
                "cage.core.bootstrap",
                "cage.gateway.spi",
                "cage.metrics",
                "cage.profile",
                "cage.shell",
                "cage.shell.verbs",
                "cage.shell.dto");

        assertThat(shipped.stream()
                        .filter(type -> exported.contains(type.getPackageName()))
                        .filter(type -> type.getModifiers().contains(JavaModifier.PUBLIC))
                        .flatMap(type -> type.getMembers().stream())
                        .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC)
                                || member.getModifiers().contains(JavaModifier.PROTECTED)))
                .isNotEmpty()
                .filteredOn(member -> member.getAllInvolvedRawTypes().stream()
                        .anyMatch(type ->
                                type.getName().startsWith("cage.") && !exported.contains(type.getPackageName())))
                .isEmpty();
    }

    @Test
    void theOnlyProgramsThatJavaStartsAreTheHelperTheKeeperSttyLnRpmCredentialHelpersAndTheCommandsOwnKill() {
        String starters = "cage.backend.helper.impl.HelperProcess|cage.shell.terminal.TerminalModes"
                + "|cage.archive.impl.LinkTargets|cage.core.system.impl.Packages|cage.cli.SignalHandlers"
                + "|cage.gateway.keeper.impl.Keeper|cage.core.host.NativeFiles"
                + "|cage.image.registry.impl.CredentialHelper";
        // Command.from reads a builder.
        noClasses()
                .that()
                .haveNameNotMatching(starters + "|cage.api.Command|cage.api.ProcessBuilders")
                .should()
                .dependOnClassesThat()
                .haveFullyQualifiedName(ProcessBuilder.class.getName())
                .check(shipped);
        noClasses()
                .that()
                .haveNameNotMatching(starters)
                .should()
                .callMethodWhere(describe(
                        "starts a process",
                        call -> call.getTarget()
                                .getFullName()
                                .matches("java.lang.(Runtime.exec|ProcessBuilder.start).*")))
                .check(shipped);
    }

    @Test
    void nativeCodeEntersTheJvmThroughLibrariesAlone() {
        noMethods().should().haveModifier(JavaModifier.NATIVE).check(shipped);
        noClasses()
                .that()
                .resideOutsideOfPackage("cage.backend.jnr..")
                .and()
                .doNotHaveFullyQualifiedName("cage.gateway.natives.impl.EpollLibrary")
                .should()
                .callMethodWhere(describe(
                        "loads a library",
                        call -> call.getTarget()
                                .getFullName()
                                .matches("java\\.lang\\.(System|Runtime)\\.load(Library)?\\(.*")))
                .check(shipped);
    }

    @Test
    void theSuiteSeesCageThroughItsApiAlone() {
        noClasses()
                .should()
                .dependOnClassesThat(
                        resideInAPackage("cage..").and(resideOutsideOfPackages("cage.api", "cage.itest..")))
                .check(new ClassFileImporter().importPath("target/test-classes"));
    }
}
