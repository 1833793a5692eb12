package cage.shell.verbs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Limit;
import cage.api.Network;
import cage.api.Outcome;
import cage.api.PolicyOption;
import cage.api.ProfileFormat;
import cage.api.Redirect;
import cage.api.SandboxPolicy;
import cage.shell.VerbReply;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunOptionsTest extends VerbTestBase {
    @Test
    void optionsEndAtTheFirstWordThatIsNotOne() {
        call("run", "--timeout", "3s", "ls", "--timeout", "--", "-h", "");

        assertThat(command.arguments()).containsExactly("ls", "--timeout", "--", "-h", "");
        assertThat(policy.timeout()).contains(Duration.ofSeconds(3));
    }

    @Test
    void twoDashesLetACommandLookLikeAnOption() {
        call("run", "--", "--help", "--");

        assertThat(command.arguments()).containsExactly("--help", "--");
    }

    @Test
    void wordsArriveAsTyped() throws IOException {
        String file = "@" + Files.writeString(folder.resolve("words"), "other");

        call("run", "--env", "A=\"${user.home}\" %n,b", "--env=B='x'", "--env", "C=" + file, file, "\"q\"", "${sys:x}");

        assertThat(policy.env()).isEqualTo(Map.of("A", "\"${user.home}\" %n,b", "B", "'x'", "C", file));
        assertThat(command.arguments()).containsExactly(file, "\"q\"", "${sys:x}");
    }

    @Test
    void theLastOptionForAVariableWins() {
        call("run", "--keep-env", "A", "--env", "A=1", "--env", "B=2", "--no-proc", "--keep-env=B", "--no-proc", "ls");

        assertThat(policy.env()).isEqualTo(Map.of("A", "1"));
        assertThat(policy.keepEnv()).containsExactly("B");
    }

    @Test
    void everyPolicyOptionIsAnOptionOfRun() {
        assertThat(shown("run", "--help"))
                .contains(
                        PolicyOption.all().stream().map(option -> "--" + option).toList());
    }

    @Test
    void relativePathsStartAtTheCallersFolder() {
        call("run", "--ro", "in:/in", "--rw", "out", "true");

        assertThat(PolicyOption.describe(policy))
                .containsEntry("ro", List.of(folder + "/in:/in"))
                .containsEntry("rw", List.of(folder + "/out:" + folder + "/out"));
    }

    @Test
    void optionsOverrideAProfile() {
        SandboxPolicy profile = SandboxPolicy.builder()
                .readOnly("/a", "/data")
                .readOnly("/kept", "/kept")
                .timeout(Duration.ofSeconds(9))
                .memory(1 << 20)
                .env("K", "old")
                .newSession(true)
                .build();
        services.put("profiles", Fakes.of(ProfileFormat.class, Map.of("load", profile)));

        call("run", "--rw", "/b:/data/", "--timeout=1s", "--profile", "p", "--env=K=new", "--new-session=false", "ls");

        assertThat(policy)
                .isEqualTo(SandboxPolicy.builder()
                        .writable("/b", "/data")
                        .readOnly("/kept", "/kept")
                        .timeout(Duration.ofSeconds(1))
                        .memory(1 << 20)
                        .env("K", "new")
                        .stopWithCaller(true)
                        .build());
    }

    @Test
    void aDetachedRunHasItsOwnSessionAndNoTie() {
        VerbReply reply = call("run", "--detach", "--output", "żółw.log", "sleep", "9");

        assertThat(reply).isEqualTo(new VerbReply(0, "fake"));
        assertThat(policy).isEqualTo(SandboxPolicy.builder().newSession(true).build());
        assertThat(command.stdin()).isEqualTo(Redirect.discard());
        assertThat(command.stdout().kind()).isEqualTo(Redirect.Kind.APPEND);
        assertThat(command.stdout().file().orElseThrow().toBytes()).isEqualTo((folder + "/żółw.log").getBytes(UTF_8));
        assertThat(process.calls).containsExactly("detach");
    }

    @Test
    void onlyADetachedRunGetsAGatewayOfItsOwn() {
        call("run", "--allow-host", "example.org", "true");
        assertThat(policy.network()).isEqualTo(Network.filtered().allow("example.org"));

        call("run", "--detach", "--allow-host", "example.org", "true");
        assertThat(policy.network())
                .isEqualTo(Network.filtered().allow("example.org").ownGateway(true));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --timeout 1s                   | no command was given
            --bogus true                   | unknown option --bogus; see
            --timout=3s true               | unknown option --timout (try --timeout)
            --timeout true                 | --timeout: expected a duration
            --report - true                | such as /dev/stdout
            --memory                       | --memory
            --memory 0 true                | --memory: expected a positive value
            --timeout 30 true              | --timeout: expected a duration with a unit
            --ro /a:/x --rw /b:/x true     | two mounts have the target "/x"
            --detach --report r true       | --report cannot be used with --detach
            --detach --cow /a --apply true | --apply cannot be used with --detach
            --detach --tty true            | --tty cannot be used with --detach
            --profile a --profile b true   | --profile can be given only once
            --allow-host a.test --network host true | --allow-host cannot be used with --network host
            --network none --publish 80:80 true     | --publish cannot be used with --network none
            --network host --allow-host a.test true | --allow-host: the host's network cannot be filtered
            --apply true                   | --apply needs --cow
            --output o true                | --output needs --detach
            --idle                         | --idle needs --detach
            --detach --idle true           | --idle takes no command
            --report absent/r true         | absent/r: No such file or directory
            --report . true                | Is a directory
            --report= true                 | --report needs the name of a file
            """)
    void aRefusalIsOneLineAndLaunchesNothing(String words, String message) {
        assertThat(call("run", words.split(" ")).status()).isEqualTo(125);

        assertThat(stderr()).startsWith("cage: ").contains(message).hasLineCount(1);
        assertThat(command).isNull();
    }

    @Test
    void anErrorCannotSteerTheTerminal() {
        call("run", "--\033[2J\nx", "true");

        assertThat(stderr()).contains("--\\x1b[2J\\nx").hasLineCount(1);
    }

    @Test
    void execTakesOptionsOnBothSidesOfTheName() {
        directory.put("exec", (Fakes.Answer) arguments -> {
            assertThat(arguments[0]).isEqualTo("box");
            command = (Command) arguments[1];
            process.end.complete(Outcome.builder().exitCode(4).build());
            return process;
        });

        assertThat(call("exec", "--chdir", "/w", "box", "--env", "A=b", "--", "ls", "--tty")
                        .status())
                .isEqualTo(4);

        assertThat(command)
                .isEqualTo(Command.builder("ls", "--tty")
                        .inheritStreams()
                        .directory("/w")
                        .env("A", "b")
                        .build());
    }

    @Test
    void execGivesTheCommandLimitsAndNamesTheOneThatEndedIt() {
        directory.put("exec", (Fakes.Answer) arguments -> {
            command = (Command) arguments[1];
            process.end.complete(Outcome.builder().signal(9).limit(Limit.MEMORY).build());
            return process;
        });

        assertThat(call("exec", "--cpu-time", "2s", "--memory", "3M", "--max-output", "4K", "box", "make")
                        .status())
                .isEqualTo(137);

        assertThat(command.cpuTime()).hasValue(Duration.ofSeconds(2));
        assertThat(command.memory()).hasValue(3 << 20);
        assertThat(command.maxOutput()).hasValue(4 << 10);
        assertThat(stderr()).contains("was ended by its limit --memory");
    }
}
