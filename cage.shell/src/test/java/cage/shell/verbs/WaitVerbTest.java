package cage.shell.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Limit;
import cage.api.NoSuchSandboxException;
import cage.api.Outcome;
import cage.shell.VerbReply;
import cage.shell.verbs.Fakes.Answer;
import com.google.gson.JsonParser;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The directory has no way to kill here, so a wait that tried would fail. */
class WaitVerbTest extends VerbTestBase {
    private final Outcome.Builder late = Outcome.builder().signal(15).limit(Limit.TIMEOUT);

    @BeforeEach
    void fill() {
        directory.put("inspect", Fakes.among(List.of(Fakes.running("live"))));
        directory.put("ended", List.of(Fakes.ended("live", late), Fakes.ended("over", late)));
    }

    @ParameterizedTest
    @CsvSource({"live, 30s", "over, 1h"})
    void theLimitIsThatOfTheSandboxWhichWasAwaited(String name, String limit) {
        directory.put("await", late.build());

        assertThat(call("wait", name).status()).isEqualTo(124);
        assertThat(stderr()).isEqualTo("cage: the command was ended by its limit --timeout " + limit + "\n");
    }

    @Test
    void theReportComesWithTheCommandsStatus() {
        directory.put("await", Optional.of(Outcome.builder().exitCode(3).build()));

        VerbReply reply = call("wait", "--json", "--timeout", "1m", "live");

        assertThat(reply.status()).isEqualTo(3);
        assertThat(JsonParser.parseString((String) reply.value())
                        .getAsJsonObject()
                        .get("exitCode")
                        .getAsInt())
                .isEqualTo(3);
        assertThat(stderr()).isEmpty();
    }

    @Test
    void givingUpHasAStatusOfItsOwnAndNoReport() {
        directory.put("await", (Answer) arguments -> {
            assertThat(arguments).containsExactly("live", Duration.ofSeconds(90));
            return Optional.empty();
        });

        assertThat(call("wait", "live", "--json", "--timeout", "90s")).isEqualTo(new VerbReply(122, null));
        assertThat(stderr()).isEqualTo("cage: live still runs after a wait of 1m30s\n");
    }

    @Test
    void anUnknownNameIsNotTakenForACommandThatFailed() {
        directory.put("await", (Answer) arguments -> {
            throw new NoSuchSandboxException("never");
        });

        assertThat(call("wait", "never")).isEqualTo(new VerbReply(125, null));
    }

    @Test
    void aTimeNeedsItsUnit() {
        assertThat(call("wait", "--timeout", "5", "live").status()).isEqualTo(125);
        assertThat(stderr()).startsWith("cage: --timeout: ");
    }
}
