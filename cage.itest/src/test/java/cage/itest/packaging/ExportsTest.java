package cage.itest.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import aQute.bnd.header.Attrs;
import aQute.bnd.header.Parameters;
import java.io.IOException;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A package that is exported is kept for good, so each must be listed here. */
class ExportsTest {
    private static final Map<String, List<String>> PUBLIC = Map.of(
            "cage.api", List.of("cage.api"),
            "cage.profile", List.of("cage.profile"),
            "cage.metrics", List.of("cage.metrics"),
            "cage.shell", List.of("cage.shell.dto"));
    private static final Set<String> BACKENDS = Set.of("cage.backend.helper", "cage.backend.jnr");
    private static final Set<String> BACKENDS_AND_GATEWAY =
            Set.of("cage.backend.helper", "cage.backend.jnr", "cage.gateway");
    private static final Map<String, Map<String, Set<String>>> FOR_FRIENDS = Map.of(
            "cage.api",
            Map.of(
                    "cage.api.folders",
                    Set.of("cage.archive", "cage.core", "cage.image"),
                    "cage.api.proxies",
                    Set.of("cage.gateway", "cage.image")),
            "cage.archive",
            Map.of("cage.archive.cache", Set.of("cage.image"), "cage.archive.layers", Set.of("cage.image")),
            "cage.core",
            Map.of(
                    "cage.core.spi",
                    BACKENDS_AND_GATEWAY,
                    "cage.core.host",
                    BACKENDS_AND_GATEWAY,
                    "cage.core.bootstrap",
                    BACKENDS),
            "cage.gateway",
            Map.of("cage.gateway.spi", Set.of("cage.gateway.http")),
            "cage.shell",
            Map.of("cage.shell", Set.of("cage.cli"), "cage.shell.verbs", Set.of("cage.cli")));

    @ParameterizedTest
    @MethodSource("cage.itest.packaging.Shipped#modules")
    void aBundleExportsWhatIsListed(Path jar) throws IOException {
        Map<String, Set<String>> exports = new HashMap<>();
        new Parameters(manifest(jar).getValue("Export-Package"))
                .forEach((name, attributes) -> exports.put(name, friends(attributes)));

        assertThat(exports).isEqualTo(expected(jar));
    }

    @ParameterizedTest
    @MethodSource("cage.itest.packaging.Shipped#modules")
    void aModuleExportsWhatIsListed(Path jar) {
        Map<String, Set<String>> expected = expected(jar);
        if (Shipped.artifact(jar).equals("cage.backend.jnr")) {
            // JNR implements these interfaces in an unnamed module, which no qualified export can name.
            expected.put("cage.backend.jnr.ffi.impl", Set.of());
        }
        ModuleDescriptor module = descriptor(jar);

        assertThat(module.exports().stream().map(export -> Map.entry(export.source(), export.targets())))
                .hasSameElementsAs(expected.entrySet());
        assertThat(module.opens()).isEmpty();
        assertThat(module.modifiers()).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("cage.itest.packaging.Shipped#modules")
    void theBundleTheModuleAndTheRootPackageHaveOneName(Path jar) throws IOException {
        String name = Shipped.artifact(jar);

        assertThat(manifest(jar).getValue("Bundle-SymbolicName")).isEqualTo(name);
        assertThat(descriptor(jar).name()).isEqualTo(name);
        assertThat(descriptor(jar).packages()).allMatch(each -> (each + ".").startsWith(name + "."));
    }

    @ParameterizedTest
    @MethodSource("cage.itest.packaging.Shipped#modules")
    void everyPublicPackageHasABaseline(Path jar) throws IOException {
        String name = Shipped.artifact(jar);
        for (String exported : PUBLIC.getOrDefault(name, List.of())) {
            try (JarFile baseline = new JarFile("../cnf/baseline/" + name + ".jar")) {
                assertThat(baseline.getEntry(exported.replace('.', '/') + "/package-info.class"))
                        .as(exported)
                        .isNotNull();
            }
        }
    }

    /** Each package with the modules that it is exported to, or with none if it is for all. */
    private static Map<String, Set<String>> expected(Path jar) {
        String name = Shipped.artifact(jar);
        Map<String, Set<String>> exports = new HashMap<>(FOR_FRIENDS.getOrDefault(name, Map.of()));
        PUBLIC.getOrDefault(name, List.of()).forEach(exported -> exports.put(exported, Set.of()));
        return exports;
    }

    private static Set<String> friends(Attrs attributes) {
        String friends = attributes.get("x-friends:");
        return friends == null ? Set.of() : Set.of(friends.split(","));
    }

    private static Attributes manifest(Path jar) throws IOException {
        try (JarFile file = new JarFile(jar.toFile())) {
            return file.getManifest().getMainAttributes();
        }
    }

    private static ModuleDescriptor descriptor(Path jar) {
        return ModuleFinder.of(jar).findAll().iterator().next().descriptor();
    }
}
