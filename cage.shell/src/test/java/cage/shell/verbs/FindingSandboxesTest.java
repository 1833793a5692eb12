package cage.shell.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Limit;
import cage.api.Outcome;
import cage.api.SandboxInfo;
import cage.shell.VerbReply;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Labels and recent ends in {@code ps} and {@code inspect}. */
class FindingSandboxesTest extends VerbTestBase {
    @ParameterizedTest
    @CsvSource({"team, a b c", "team=x, a", "team=, c", "team=x=y, b", "team tier=1, a", "team=x team=y, ''", "Team, ''"
    })
    void everyLabelMustMatch(String labels, String names) {
        directory.put(
                "list",
                List.of(
                        Fakes.labelled("a", "team=x", "tier=1"),
                        Fakes.labelled("b", "team=x=y"),
                        Fakes.labelled("c", "team="),
                        Fakes.labelled("d", "tier=1"),
                        Fakes.unresponsive("e")));
        Stream<String> options = Stream.of(labels.split(" ")).map("--label="::concat);

        assertThat(shown("ps", Stream.concat(options, Stream.of("--quiet")).toArray(String[]::new)))
                .isEqualTo(names.replace(' ', '\n'));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "=x", "team!=x", "team:x", "a,b"})
    void aLabelThatNoneCanHaveIsRefused(String label) {
        assertThat(call("ps", "--label", label).status()).isEqualTo(125);
        assertThat(stderr()).startsWith("cage: --label must have a key");
    }

    @Test
    void aLabelStaysText() {
        String value = "a b=c\n\033[2J\"'\u202e";
        SandboxInfo sandbox = Fakes.labelled("web", "note=" + value, "team=x");
        directory.put("list", List.of(sandbox));
        directory.put("inspect", sandbox);

        String cell = "'note=a b=c\\n\\x1b[2J\"'\\''\\u202e' team=x";
        assertThat(shown("ps")).contains("LABELS", cell).hasLineCount(2);
        assertThat(shown("inspect", "web")).containsOnlyOnce(cell).doesNotContain("--label");
        String json = shown("inspect", "--json", "web");
        assertThat(json).doesNotContain("\033", "\u202e");
        assertThat(parse(json).getAsJsonObject("labels").get("note").getAsString())
                .isEqualTo(value);
    }

    @Test
    void endsFollowTheLiveOnesAndNoneIsListedTwice() {
        SandboxInfo justEnded = Fakes.ended(
                        "racing", Outcome.builder().signal(9).killed(true))
                .toBuilder()
                .ended(Instant.now().minusSeconds(3600))
                .build();
        directory.put("list", List.of(Fakes.running("job", "true"), Fakes.running("racing", "true")));
        directory.put(
                "ended",
                List.of(
                        justEnded,
                        Fakes.ended("job", Outcome.builder().signal(9).limit(Limit.MEMORY))));

        assertThat(shown("ps", "--all")).isEqualTo("""
                NAME     PID  STATE     AGE  PROCS    CPU  MEMORY  BACKEND   ENDED  OUTCOME                   COMMAND
                job     4321  running  2h5m      3  1.25s    1.5M  helper        -  -                         true
                racing     -  ended      4h      -      -       -  -        1h ago  signal 9 (killed)         make
                job        -  ended      4h      -      -       -  -        3h ago  signal 9 (limit: memory)  make""");
        assertThat(shown("ps", "--all", "--quiet")).isEqualTo("job\nracing");
        assertThat(shown("ps")).doesNotContain("ended", "OUTCOME");
    }

    @Test
    void inspectStillSaysNoForANameThatIsFreeAndTellsMore() {
        directory.put("inspect", Fakes.among(List.of()));
        directory.put(
                "ended",
                List.of(Fakes.ended("job", Outcome.builder().exitCode(3)), Fakes.ended("job", Outcome.builder())));

        assertThat(call("inspect", "job")).isEqualTo(new VerbReply(1, null));
        assertThat(call("inspect", "--all", "never")).isEqualTo(new VerbReply(1, null));

        assertThat(stderr()).isEqualTo("""
                cage: no sandbox is named job; the last one on record ended 3h ago with exit 3, see cage inspect --all job
                cage: no sandbox is named never
                """);
        assertThat(shown("inspect", "--all", "job")).containsPattern("state +ended\noutcome +exit 3\n");
        JsonObject outcome = parse(shown("inspect", "--all", "--json", "job")).getAsJsonObject("outcome");
        assertThat(outcome.get("exitCode").getAsInt()).isEqualTo(3);
    }

    private static JsonObject parse(String json) {
        return JsonParser.parseString(json).getAsJsonObject();
    }
}
