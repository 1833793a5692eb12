package cage.shell.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.api.Diagnosis;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.PullPolicy;
import cage.api.RootCache;
import cage.api.SandboxBackend;
import cage.api.SandboxPolicy;
import cage.api.SandboxUnavailableException;
import cage.shell.verbs.Fakes.Answer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class VerbsUnderACeilingTest extends VerbTestBase {
    private static final Ceiling CEILING = Ceiling.of(
            "/etc/ceiling.toml",
            Path.of("/etc"),
            List.of(
                    Ceiling.Entry.of("memory", "1G", OptionalInt.of(2)),
                    Ceiling.Entry.of("env", "TOKEN=secret\nmore=secret", OptionalInt.of(10)),
                    Ceiling.Entry.of("label", "a=\033[2J", OptionalInt.empty())));

    private final FakeImages images = new FakeImages();
    private final List<Object> unpacked = new ArrayList<>();

    @BeforeEach
    void fill() {
        launcher.put("ceilings", List.of(CEILING));
        services.put("images", images);
        services.put("roots", Fakes.of(RootCache.class, Map.of("unpack", (Answer) arguments -> {
            unpacked.add(arguments[0]);
            return null;
        })));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "pull localhost/tool",
                "run --image localhost/tool",
                "run --detach --idle --image localhost/tool",
                "doctor --image localhost/tool",
                "run --rootfs root.tar --report report true",
                "doctor --rootfs root.tar true"
            })
    void nothingIsFetchedOrMadeForWhatIsRefused(String line) throws IOException {
        Files.createFile(folder.resolve("root.tar"));
        caller.put("isTerminal", (Answer) stream -> line.contains("--rootfs") && stream[0].equals(2));
        Answer refusal = arguments -> {
            throw new CeilingException("image", "the ceiling refuses");
        };
        launcher.putAll(Map.of("check", refusal, "start", refusal, "open", refusal, "examine", refusal));
        String[] words = line.split(" ", 2);

        assertThat(call(words[0], words[1].split(" ")).status()).isEqualTo(125);

        assertThat(stderr()).isEqualTo("cage: the ceiling refuses\n");
        assertThat(images.fetched).isEmpty();
        assertThat(unpacked).isEmpty();
        assertThat(folder.resolve("report")).doesNotExist();

        withDefaults(policy -> policy);
        call(words[0], words[1].split(" "));
        assertThat(images.fetched.size() + unpacked.size()).as("the control").isOne();
    }

    @Test
    void theCeilingsWayOfPullingHolds() {
        withDefaults(policy -> policy.pull(PullPolicy.NEVER));

        call("run", "--image", "localhost/tool");
        assertThat(call("pull", "localhost/tool").status()).isEqualTo(125);

        assertThat(images.fetched).isEmpty();
    }

    @Test
    void withoutACeilingAPullNeedsNoHostThatCouldRunTheImage() {
        launcher.put("ceilings", List.of());
        launcher.put("check", (Answer) arguments -> {
            throw new SandboxUnavailableException("no namespaces");
        });

        assertThat(call("pull", "localhost/tool").status()).isZero();
    }

    @Test
    void aMessageHasTheCeilingsLimitAndTheLaunchTheCallersPolicy() {
        withDefaults(policy -> policy.timeout(Duration.ofSeconds(10)));
        endsWith(Outcome.builder().signal(15).limit(Limit.TIMEOUT));

        assertThat(call("run", "x").status()).isEqualTo(124);

        assertThat(stderr()).endsWith("its limit --timeout 10s\n");
        assertThat(policy.timeout()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"in.test | if the command needs it, add --allow-host", "out.test | the ceiling does not allow"})
    void noHostIsSuggestedThatTheCeilingWouldRefuse(String host, String remedy) {
        launcher.put("check", (Answer) arguments -> {
            if (((SandboxPolicy) arguments[0])
                    .network().allowed().stream().anyMatch(rule -> rule.covers("out.test", 443))) {
                throw new CeilingException("allow-host", "refused");
            }
            return arguments[0];
        });
        endsWith(Outcome.builder().exitCode(1).deniedHosts(List.of(host)));

        call("run", "--network", "filtered", "x");

        assertThat(stderr()).isEqualTo("cage: the network denied %1$s; %2$s %1$s\n".formatted(host, remedy));
    }

    @Test
    void theDoctorShowsItOnceAndKeepsVariablesSecret() {
        twoBackends();

        assertThat(shown("doctor")).containsOnlyOnce("/etc/ceiling.toml").endsWith("""

                ceiling /etc/ceiling.toml
                  line 2   memory  1G
                  line 10  env     TOKEN=...
                           label   'a=\\x1b[2J'""");
        assertThat(shown("doctor", "--json"))
                .containsOnlyOnce("/etc/ceiling.toml")
                .contains("\"TOKEN=...\"", "\"line\": 10")
                .doesNotContain("secret", "\033");
    }

    @Test
    void theDoctorStillAnswersWhenItCannotBeRead() {
        twoBackends();
        launcher.put("ceilings", (Answer) arguments -> {
            throw new CeilingException("unreadable", new IOException());
        });

        assertThat(shown("doctor")).contains("backend a", "backend b");
    }

    private void twoBackends() {
        services.put("selected", Optional.of("a"));
        services.put(
                "backends",
                Stream.of("a", "b")
                        .map(name -> Fakes.of(
                                SandboxBackend.class, Map.of("name", name, "diagnose", Diagnosis.of(List.of()))))
                        .toList());
    }

    private void withDefaults(UnaryOperator<SandboxPolicy.Builder> defaults) {
        launcher.put("check", (Answer) arguments ->
                defaults.apply(((SandboxPolicy) arguments[0]).toBuilder()).build());
    }
}
