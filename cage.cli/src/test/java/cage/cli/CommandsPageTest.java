package cage.cli;

import static org.assertj.core.api.Assertions.assertThat;

import cage.shell.verbs.Verb;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import picocli.CommandLine.Model.OptionSpec;

class CommandsPageTest {
    @Test
    void theDocsNameEveryCommandAndOption() throws IOException {
        String page = Files.readString(Path.of("../docs/commands.md"));

        for (Verb verb : Main.verbs()) {
            assertThat(page).contains("`" + verb.name() + " ");
            assertThat(page)
                    .contains(verb.model().options().stream()
                            .map(OptionSpec::longestName)
                            .toList());
        }
    }
}
