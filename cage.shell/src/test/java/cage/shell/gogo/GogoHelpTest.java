package cage.shell.gogo;

import static org.assertj.core.api.Assertions.assertThat;

import cage.shell.verbs.Verb;
import org.apache.felix.service.command.Descriptor;
import org.junit.jupiter.api.Test;

class GogoHelpTest {
    @Test
    void gogosHelpHasEachCommandsSummary() throws NoSuchMethodException {
        for (Verb verb : Verb.all()) {
            Descriptor help =
                    GogoCommand.class.getMethod(verb.name(), String[].class).getAnnotation(Descriptor.class);

            assertThat(help.value()).isEqualTo(verb.summary());
        }
    }
}
