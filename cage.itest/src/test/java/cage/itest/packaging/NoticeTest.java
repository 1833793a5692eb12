package cage.itest.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

class NoticeTest {
    @Test
    void itNamesEveryLibraryAlsoThoseInsideAJar() throws IOException {
        List<Path> jars = new ArrayList<>(Shipped.jars());
        for (Path jar : Shipped.jars()) {
            entries(jar, ".*\\.jar").forEach(entry -> jars.add(Path.of(entry)));
        }
        jars.removeAll(Shipped.modules());

        assertThat(notice().split("[\\s,]+"))
                .containsAll(jars.stream().map(Shipped::artifact).toList());
    }

    @Test
    void theTextsThatItPointsToAreThoseShipped() throws IOException {
        List<Path> named = Pattern.compile("licenses/\\S+")
                .matcher(notice())
                .results()
                .map(MatchResult::group)
                .map(Shipped.FOLDER::resolve)
                .toList();

        try (Stream<Path> shipped = Files.list(Shipped.FOLDER.resolve("licenses"))) {
            assertThat(shipped).isNotEmpty().hasSameElementsAs(named);
        }
    }

    @Test
    void aBundleHasLicencesInItIfItEmbedsLibraries() throws IOException {
        for (Path jar : Shipped.modules()) {
            assertThat(entries(jar, "META-INF/licenses/.+").isEmpty())
                    .as("%s has no licences", jar)
                    .isEqualTo(entries(jar, ".*\\.jar").isEmpty());
        }
    }

    private static String notice() throws IOException {
        return Files.readString(Shipped.FOLDER.resolve("NOTICE"));
    }

    private static List<String> entries(Path jar, String pattern) throws IOException {
        try (ZipFile zip = new ZipFile(jar.toFile())) {
            return zip.stream()
                    .map(ZipEntry::getName)
                    .filter(Pattern.compile(pattern).asMatchPredicate())
                    .toList();
        }
    }
}
