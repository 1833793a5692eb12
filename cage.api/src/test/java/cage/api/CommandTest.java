package cage.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class CommandTest {
    @Test
    void aBadValueIsRefusedAtOnce() {
        refused(command -> command.arguments(List.of()), "needs the name of a program");
        refused(command -> command.arguments(List.of("", "a")), "needs the name of a program");
        refused(command -> command.arguments(List.of("echo", "", "a\0")), "argument 2 contains a NUL");
        refused(command -> command.directory("work"), "absolute");
        refused(command -> command.stdin(Redirect.to("/a")), "stdin cannot");
        refused(command -> command.stdout(Redirect.stdout()), "stdout cannot");
        refused(command -> command.stderr(Redirect.text("a")), "stderr cannot");
        refused(command -> command.timeout(Duration.ZERO), "timeout must be positive");
        refused(command -> command.cpuTime(Duration.ZERO), "cpu-time must be positive");
        refused(command -> command.memory(0), "memory must be positive");
        refused(command -> command.maxOutput(-1), "max-output must be positive");
        refused(command -> command.captureLimit(-1), "captureLimit");
        refused(command -> command.terminal(Terminal.of(0, 24)), "columns");
    }

    @Test
    void eachSettingCountsForEqualityAndSurvivesACopy() {
        List<UnaryOperator<Command.Builder>> settings = List.of(
                command -> command,
                command -> command.arguments(List.of("true", "")),
                command -> command.env("A", "1"),
                command -> command.env("A", "2"),
                command -> command.keepEnv("A"),
                command -> command.directory("/"),
                command -> command.stdin(new byte[] {1}),
                command -> command.stdin(new byte[] {2}),
                command -> command.stdout(Redirect.to("/a")),
                command -> command.stdout(Redirect.to("/b")),
                command -> command.stdout(Redirect.appendTo("/a")),
                command -> command.stderr(Redirect.stdout()),
                command -> command.timeout(Duration.ofSeconds(1)),
                command -> command.cpuTime(Duration.ofSeconds(1)),
                command -> command.memory(1),
                command -> command.maxOutput(1),
                command -> command.captureLimit(0),
                command -> command.terminal(Terminal.inherit()),
                command -> command.terminal(Terminal.of(80, 24)),
                Command.Builder::inheritStreams);

        assertThat(settings)
                .map(setting -> setting.apply(Command.builder("true")).build())
                .doesNotHaveDuplicates();
        for (UnaryOperator<Command.Builder> setting : settings) {
            Command command = setting.apply(Command.builder("true")).build();
            Command twin = setting.apply(Command.builder("true")).build();
            assertThat(command.toBuilder().build()).isEqualTo(twin).hasSameHashCodeAs(twin);
        }
    }

    @Test
    void keepsItsOwnCopies() {
        String[] arguments = {"cat"};
        byte[] input = {1};
        Command.Builder builder = Command.builder(arguments).stdin(input);
        Command command = builder.build();

        arguments[0] = "rm";
        input[0] = 2;
        builder.env("A", "1");
        command.stdin().content().get();

        assertThat(command.arguments()).containsExactly("cat");
        assertThat(command.stdin().content()).isEqualTo(ByteBuffer.wrap(new byte[] {1}));
        assertThat(command.env()).isEmpty();
    }

    @Test
    void itsTextIsOneLineWithoutSecrets() {
        Command command = Command.builder("echo", "a\n\u001b[2J\u202e")
                .env("TOKEN", "s3cret")
                .stdin(Redirect.text("s3cret"))
                .build();

        assertThat(command).hasToString("Command[echo, a\\n\\x1b[2J\\u202e] with [TOKEN]");
        assertThat(command.stdin()).hasToString("bytes");
    }

    private static void refused(Consumer<Command.Builder> setting, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> setting.accept(Command.builder("true")))
                .withMessageContaining(message);
    }
}
