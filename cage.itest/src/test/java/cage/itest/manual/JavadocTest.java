package cage.itest.manual;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.packaging.Shipped;
import java.io.IOException;
import java.lang.module.ModuleDescriptor.Exports;
import java.lang.module.ModuleFinder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class JavadocTest {
    private static final Path SITE = Desk.DISTRIBUTION.resolve("share/doc/apidocs");

    @Test
    void theDistributionDocumentsThePublicPackagesAndNoOthers() throws IOException {
        List<String> exported = Shipped.modules().stream()
                .flatMap(jar -> ModuleFinder.of(jar).findAll().stream())
                .flatMap(module -> module.descriptor().exports().stream())
                .filter(export -> !export.isQualified())
                .map(Exports::source)
                .filter(name -> !name.endsWith(".impl")) // one is exported for JNR's sake
                .toList();

        assertThat(Files.readAllLines(SITE.resolve("element-list")))
                .contains("cage.api")
                .containsExactlyInAnyOrderElementsOf(exported);
    }

    @Test
    void theReadmeSaysWhereItStarts() {
        Path start = SITE.resolve("index.html");

        assertThat(start).isRegularFile();
        assertThat(Page.PROJECT.resolve("README.md"))
                .content()
                .contains(Page.PROJECT.relativize(start).toString());
    }
}
