package cage.shell.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import cage.shell.dto.BackendDTO;
import cage.shell.dto.CeilingDTO;
import cage.shell.dto.CeilingEntryDTO;
import cage.shell.dto.ChangeDTO;
import cage.shell.dto.ChangeSetDTO;
import cage.shell.dto.CheckDTO;
import cage.shell.dto.ExaminationDTO;
import cage.shell.dto.FindingDTO;
import cage.shell.dto.OutcomeDTO;
import cage.shell.dto.RootDTO;
import cage.shell.dto.SandboxDTO;
import cage.shell.dto.StatsDTO;
import cage.shell.view.Json;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReleasedJsonTest {
    @Test
    void everyFieldIsKept() throws IOException {
        Stream<String> written = Stream.of(
                        new BackendDTO(),
                        new CeilingDTO(),
                        new CeilingEntryDTO(),
                        new ChangeDTO(),
                        new ChangeSetDTO(),
                        new CheckDTO(),
                        new ExaminationDTO(),
                        new FindingDTO(),
                        new OutcomeDTO(),
                        new RootDTO(),
                        new SandboxDTO(),
                        new StatsDTO())
                .flatMap(dto -> JsonParser.parseString(Json.write(dto)).getAsJsonObject().keySet().stream()
                        .map(field -> dto.getClass().getSimpleName() + " " + field));

        assertThat(written)
                .as("cnf/baseline/json-fields.txt: add what is new, and remove nothing that was released")
                .hasSameElementsAs(Files.readAllLines(Path.of("../cnf/baseline/json-fields.txt")));
    }
}
