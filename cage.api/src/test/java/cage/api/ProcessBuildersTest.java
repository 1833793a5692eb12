package cage.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.File;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ProcessBuildersTest {
    private static final String PATH = System.getenv("PATH");

    private final ProcessBuilder builder = new ProcessBuilder("tool", "argument");

    @Test
    void carriesNoVariableOfTheJvm() {
        assertThat(Command.from(builder).env()).isEmpty();

        builder.environment().clear();
        builder.environment().putAll(System.getenv());
        builder.environment().remove("PATH");
        assertThat(Command.from(builder).env()).isEmpty();
    }

    @Test
    void carriesWhatTheCallerSet() {
        builder.environment().put("CAGE_TEST_NEW", "");
        builder.environment().merge("PATH", ":/opt/bin", String::concat);

        assertThat(Command.from(builder).env()).isEqualTo(Map.of("CAGE_TEST_NEW", "", "PATH", PATH + ":/opt/bin"));
    }

    @Test
    void carriesAValueThatHappensToBeTheJvmsToo() {
        builder.environment().put("PATH", String.valueOf(PATH.toCharArray()));

        assertThat(Command.from(builder).env()).isEqualTo(Map.of("PATH", PATH));
    }

    @Test
    void carriesWhatWasPutIntoAnEmptiedEnvironment() {
        builder.environment().clear();
        builder.environment().put("PATH", PATH);

        assertThat(Command.from(builder).env()).isEqualTo(Map.of("PATH", PATH));
    }

    @Test
    void convertsEachRedirect() {
        assertThat(streams()).containsOnly(Redirect.pipe());
        builder.inheritIO();
        assertThat(streams()).containsOnly(Redirect.inherit());
        builder.redirectInput(new File("in"))
                .redirectOutput(new File("out"))
                .redirectError(ProcessBuilder.Redirect.appendTo(new File("log")));
        assertThat(streams()).containsExactly(Redirect.from("in"), Redirect.to("out"), Redirect.appendTo("log"));
        builder.redirectOutput(ProcessBuilder.Redirect.DISCARD).redirectErrorStream(true);
        assertThat(streams()).endsWith(Redirect.discard(), Redirect.stdout());
    }

    @Test
    void doesNotFollowLaterChangesOfTheBuilder() {
        Command command = Command.from(builder);
        builder.command().add("later");

        assertThat(command.arguments()).containsExactly("tool", "argument");
    }

    @Test
    void theLastDirectoryThatWasSetCounts() {
        assertThat(Command.from(builder).prefersCallersDirectory()).isTrue();
        Command onHost = Command.from(builder.directory(new File("work")));

        assertThat(onHost.hostDirectory()).contains(HostPath.of("work"));
        assertThat(onHost.prefersCallersDirectory()).isFalse();
        assertThat(onHost.toBuilder().directory("/w").build())
                .isEqualTo(Command.builder("tool", "argument").directory("/w").build());
    }

    @Test
    void refusesABuilderWithoutAProgram() {
        assertThatIllegalArgumentException().isThrownBy(() -> Command.from(new ProcessBuilder()));
    }

    private List<Redirect> streams() {
        Command command = Command.from(builder);
        return List.of(command.stdin(), command.stdout(), command.stderr());
    }
}
