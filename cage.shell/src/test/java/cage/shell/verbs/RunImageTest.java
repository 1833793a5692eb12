package cage.shell.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.PullPolicy;
import cage.api.SandboxUnavailableException;
import cage.shell.VerbReply;
import cage.shell.verbs.Fakes.Answer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RunImageTest extends VerbTestBase {
    private static final String IMAGE = "localhost/tool:1";

    private final FakeImages images = new FakeImages();

    @BeforeEach
    void addTheStore() {
        services.put("images", images);
    }

    @Test
    void theWordsGoToTheEntryPoint() {
        run("--", "-V", "");
        assertThat(command.usesEntrypoint()).isTrue();
        assertThat(command.arguments()).containsExactly("-V", "");

        run("--detach");
        assertThat(command.usesEntrypoint()).isTrue();
        assertThat(command.arguments()).isEmpty();
    }

    @Test
    void anotherEntryPointPassesTheImagesBy() {
        run("--entrypoint", "sh", "--", "-c", "true");
        assertThat(command.usesEntrypoint()).isFalse();
        assertThat(command.arguments()).containsExactly("sh", "-c", "true");

        run("--entrypoint", "", "ls");
        assertThat(command.usesEntrypoint()).isFalse();
        assertThat(command.arguments()).containsExactly("ls");
    }

    @Test
    void misusePullsNothing() {
        assertThat(List.of(
                        run("--entrypoint", ""),
                        run("--entrypoint", "sh", "--detach", "--idle"),
                        run("--writable-root", "--apply"),
                        run("--report", "-"),
                        call("run", "--entrypoint", "sh").status()))
                .containsOnly(VerbReply.FAILURE);
        assertThat(stderr())
                .contains("no command was given", "cannot be used with --idle", "--apply needs --cow")
                .contains("--report needs", "--entrypoint needs --image");
        assertThat(images.fetched).isEmpty();
    }

    @Test
    void aCachedImageCostsNoRequest() {
        images.add('a', Duration.ZERO, IMAGE);

        assertThat(run()).isZero();

        assertThat(images.fetched).isEmpty();
    }

    @Test
    void theLauncherIsNotMadeToAskTheRegistryAgain() {
        images.add('a', Duration.ZERO, IMAGE);

        assertThat(run("--pull", "always")).isZero();

        assertThat(images.fetched).hasSize(1);
        assertThat(policy.pull()).isEqualTo(PullPolicy.MISSING);
        assertThat(stderr()).isEmpty();
    }

    @Test
    void nothingIsPulledForALaunchThatTheHostWillRefuse() {
        Answer refusal = arguments -> {
            throw new SandboxUnavailableException("no namespaces");
        };
        launcher.putAll(Map.of("check", refusal, "start", refusal));

        assertThat(run()).isEqualTo(VerbReply.FAILURE);
        assertThat(stderr()).contains("no namespaces");
        assertThat(images.fetched).isEmpty();
    }

    @Test
    void anInterruptAtTheEndOfThePullStartsNothing() {
        images.duringFetch = Thread.currentThread()::interrupt;

        assertThat(run()).isEqualTo(VerbReply.INTERRUPTED);

        assertThat(command).isNull();
        assertThat(Thread.interrupted()).isFalse();
    }

    private int run(String... words) {
        List<String> all = new ArrayList<>(List.of("--image", IMAGE));
        all.addAll(List.of(words));
        return call("run", all.toArray(new String[0])).status();
    }
}
