package cage.shell.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Diagnosis;
import cage.api.Isolation;
import cage.api.NoSuchSandboxException;
import cage.api.SandboxBackend;
import cage.shell.VerbReply;
import cage.shell.verbs.Fakes.Answer;
import cage.shell.view.Figures;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OperatorCommandsTest extends VerbTestBase {
    @Test
    void psAlignsItsColumnsAndEscapesCommands() {
        directory.put("list", List.of(Fakes.running("web", "sh", "-c", "a\n\033[2J'b"), Fakes.unresponsive("x")));

        assertThat(shown("ps")).isEqualTo("""
                NAME   PID  STATE          AGE  PROCS    CPU  MEMORY  BACKEND  COMMAND
                web   4321  running       2h5m      3  1.25s    1.5M  helper   sh -c 'a\\n\\x1b[2J'\\''b'
                x     4321  unresponsive     -      -      -       -  -        -""");
        assertThat(shown("ps", "--quiet")).isEqualTo("web\nx");
    }

    @Test
    void psWithoutSandboxesIsAHeaderOrAnEmptyArray() {
        directory.put("list", List.of());

        assertThat(shown("ps")).startsWith("NAME").hasLineCount(1);
        assertThat(shown("ps", "--json")).isEqualTo("[]");
    }

    @Test
    void jsonKeepsTextExact() {
        String word = "\"\\\t\177\u0085 żółw 😀 $1";
        directory.put("inspect", Fakes.running("web", word));

        String json = shown("inspect", "--json", "web");

        JsonObject sandbox = JsonParser.parseString(json).getAsJsonObject();
        assertThat(sandbox.getAsJsonArray("command").get(0).getAsString()).isEqualTo(word);
        assertThat(sandbox.get("pid").getAsLong()).isEqualTo(4321);
        assertThat(json).contains("żółw 😀").doesNotContain("\177", "\u0085");
    }

    @Test
    void inspectShowsThePolicyAsOptions() {
        directory.put("inspect", Fakes.running("web", "true"));

        assertThat(shown("inspect", "web")).containsPattern("policy +--timeout 30s");
    }

    @Test
    void inspectAndPsShowTheIsolation() {
        directory.put("inspect", Fakes.running("web", "true"));
        directory.put("list", List.of(Fakes.running("web", "true"), Fakes.unresponsive("x")));

        assertThat(shown("inspect", "web")).containsPattern("isolation +landlock");
        assertThat(shown("ps", "--json")).containsPattern("(?s)\"isolation\": ?\"landlock\".*\"isolation\": ?null");
    }

    @Test
    void anUnknownPolicyIsNotPrintedAsTheDefaultOne() {
        directory.put("inspect", Fakes.unresponsive("x"));

        assertThat(call("inspect", "--toml", "x")).isEqualTo(new VerbReply(125, null));
        assertThat(stderr()).contains("x is unknown: it is unresponsive");
    }

    @Test
    void aPolicyThatWasCutIsNotPrintedAsAProfile() {
        Map<String, List<String>> cut = Map.of("ro", List.of("/srv/da..."));
        directory.put(
                "inspect", Fakes.running("x").toBuilder().policy(cut, false).build());

        assertThat(call("inspect", "--toml", "x")).isEqualTo(new VerbReply(125, null));
        assertThat(stderr()).contains("too long");
    }

    @Test
    void killGoesOnAfterAnUnknownName() {
        List<Object> killed = new ArrayList<>();
        directory.put("kill", (Answer) arguments -> {
            if (arguments[0].equals("gone")) {
                throw new NoSuchSandboxException("gone");
            }
            return killed.add(arguments[0]);
        });

        assertThat(call("kill", "a", "gone", "b", "a").status()).isEqualTo(1);

        assertThat(killed).containsExactly("a", "b");
        assertThat(stderr()).isEqualTo("cage: no sandbox is named gone\n");
    }

    @Test
    void aSignalGivenAsForTheShellsKillEndsNothing() {
        List<Object> killed = new ArrayList<>();
        directory.put("kill", (Answer) arguments -> killed.add(arguments[0]));

        assertThat(call("kill", "-15", "a").status()).isEqualTo(125);

        assertThat(killed).isEmpty();
        assertThat(stderr()).contains("-15", "--signal");
    }

    @Test
    void aWordTooManyIsNamed() {
        assertThat(call("inspect", "a", "b").status()).isEqualTo(125);

        assertThat(stderr()).isEqualTo("cage: unexpected argument \"b\"; see cage inspect --help\n");
    }

    @Test
    void killTakesOnlyTermAndKill() {
        List<Object> asked = new ArrayList<>();
        directory.put("terminate", (Answer) arguments -> asked.add(arguments[0]));

        assertThat(call("kill", "a", "--signal", "sigterm").status()).isZero();
        assertThat(call("kill", "--signal", "HUP", "b").status()).isEqualTo(125);

        assertThat(asked).containsExactly("a");
    }

    @ParameterizedTest
    @CsvSource({"good, 0", "bad, 1"})
    void theDoctorGivesRemediesAndJudgesTheSelectedBackend(String selected, int status) {
        services.put("selected", Optional.of(selected));
        services.put(
                "backends",
                List.of(
                        backend(
                                "bad",
                                Diagnosis.Check.failed("user-namespaces", true, "switched off", "raise the limit")),
                        backend("good", Diagnosis.Check.failed("cgroup", false, "none given", "delegate one"))));

        assertThat(call("doctor").status()).isEqualTo(status);
        assertThat(shown("doctor"))
                .containsSubsequence("FAILED", "fix: raise the limit", "missing", "fix: delegate one");
        assertThat(shown("backends"))
                .containsPattern("bad .* unusable: switched off; raise the limit\ngood .* usable")
                .containsPattern(selected + " +yes");
    }

    @Test
    void theDoctorJudgesTheIsolationThatIsNamed() {
        Fakes.Answer diagnose = given -> given == null
                ? Diagnosis.of(
                        List.of(Diagnosis.Check.failed("user-namespaces", true, "forbidden", "use auto")),
                        Isolation.namespaces())
                : Diagnosis.of(
                        List.of(Diagnosis.Check.passed("isolation", true, "for " + given[0])), Isolation.landlock());
        services.put("selected", Optional.of("only"));
        services.put("backends", List.of(Fakes.of(SandboxBackend.class, Map.of("name", "only", "diagnose", diagnose))));

        assertThat(call("doctor").status()).isEqualTo(1);
        assertThat(call("doctor", "--isolation", "auto").status()).isZero();
        assertThat(shown("doctor", "--json", "--isolation", "auto"))
                .contains("for auto")
                .containsPattern("\"isolation\": ?\"landlock\"");
    }

    @ParameterizedTest
    @CsvSource({"0, 0B", "999, 999B", "1000, 1.0K", "10240, 10K", "1048575, 1.0M", "9223372036854775807, 8.0E"})
    void sizesFitFourColumns(long bytes, String text) {
        assertThat(Figures.size(bytes)).isEqualTo(text);
    }

    private static SandboxBackend backend(String name, Diagnosis.Check check) {
        return Fakes.of(SandboxBackend.class, Map.of("name", name, "diagnose", Diagnosis.of(List.of(check))));
    }
}
