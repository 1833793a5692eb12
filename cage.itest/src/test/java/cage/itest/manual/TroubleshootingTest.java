package cage.itest.manual;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.packaging.Shipped;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;

/** The messages that {@code docs/troubleshooting.md} quotes are those that the distribution has. */
class TroubleshootingTest {
    private static final Pattern TABLE = Pattern.compile("(?m)^\\| Message \\|.*\\n.*\\n((?:\\|.*\\n)+)");
    private static final Pattern CODE = Pattern.compile("`([^`]+)`");

    /** Stands for what varies in a message. */
    private static final String GAP = "…";

    @Test
    void oneClassHasAllThePartsOfEachQuotedMessage() throws IOException {
        List<String> texts = productTexts();

        assertThat(messages())
                .isNotEmpty()
                .filteredOn(message -> texts.stream().noneMatch(text -> hasAllParts(text, message)))
                .as("messages that cage no longer has")
                .isEmpty();
    }

    private static boolean hasAllParts(String text, String message) {
        return Stream.of(message.split(GAP)).map(String::strip).allMatch(text::contains);
    }

    /** Returns the code in the first column of each table of messages. */
    private static List<String> messages() throws IOException {
        return TABLE.matcher(Files.readString(Page.PROJECT.resolve("docs/troubleshooting.md")))
                .results()
                .flatMap(table -> table.group(1).lines())
                .flatMap(row -> CODE.matcher(row.split("\\|")[1]).results())
                .map(code -> code.group(1))
                .toList();
    }

    /** A class file has each string whole, also one that the source spreads over lines, and has no comments. */
    private static List<String> productTexts() throws IOException {
        List<String> texts = new ArrayList<>(List.of(Files.readString(Desk.DISTRIBUTION.resolve("bin/cage"))));
        for (Path jar : Shipped.modules()) {
            try (ZipFile zip = new ZipFile(jar.toFile())) {
                for (ZipEntry entry : zip.stream().toList()) {
                    if (entry.getName().matches("cage/.*\\.class")) {
                        texts.add(new String(zip.getInputStream(entry).readAllBytes(), ISO_8859_1));
                    }
                }
            }
        }
        return texts;
    }
}
