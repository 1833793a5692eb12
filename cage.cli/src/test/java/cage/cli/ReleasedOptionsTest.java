package cage.cli;

import static org.assertj.core.api.Assertions.assertThat;

import cage.shell.verbs.Verb;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine.Model.OptionSpec;

class ReleasedOptionsTest {
    @Test
    void everyCommandAndOptionIsKept() throws IOException {
        List<String> offered = new ArrayList<>();
        for (Verb verb : Main.verbs()) {
            offered.add(verb.name());
            for (OptionSpec option : verb.model().options()) {
                for (String name : option.names()) {
                    offered.add(verb.name() + " " + name + (option.typeInfo().isBoolean() ? "" : " VALUE"));
                }
            }
        }

        assertThat(offered)
                .as("cnf/baseline/options.txt: add what is new, and remove nothing that was released")
                .hasSameElementsAs(Files.readAllLines(Path.of("../cnf/baseline/options.txt")));
    }
}
