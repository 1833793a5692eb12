package cage.user;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import cage.api.Command;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.RunResult;
import cage.api.SandboxBackend;
import cage.api.SandboxDirectory;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.api.SandboxUnavailableException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A user's test of a user's code. It is in a package of its own, so it compiles only against what is public. */
class FakeLauncherTest {
    @Test
    void aFakeGivesAnyResult() throws Exception {
        RunResult answer = RunResult.builder(Outcome.builder().build())
                .stdout("42".getBytes(UTF_8))
                .build();
        RunResult late = RunResult.builder(
                        Outcome.builder().signal(15).limit(Limit.TIMEOUT).build())
                .build();

        assertThat(grade(new Fake(answer))).isEqualTo("42");
        assertThat(grade(new Fake(late))).isEqualTo("timeout");
    }

    @Test
    void aFakeCanFailALaunch() {
        assertThatExceptionOfType(SandboxUnavailableException.class).isThrownBy(() -> grade(new Fake(null)));
    }

    private static String grade(SandboxLauncher launcher) throws SandboxException, InterruptedException {
        RunResult result = launcher.run(
                SandboxPolicy.builder().timeout(Duration.ofSeconds(1)).build(), Command.of("./answer"));
        return result.outcome().limit().map(Limit::name).orElseGet(result::stdoutText);
    }

    private record Fake(RunResult result) implements SandboxLauncher {
        @Override
        public RunResult run(SandboxPolicy policy, Command command) throws SandboxException {
            if (result == null) {
                throw new SandboxUnavailableException("no sandboxes today");
            }
            return result;
        }

        @Override
        public RunResult run(String name, SandboxPolicy policy, Command command) throws SandboxException {
            return run(policy, command);
        }

        @Override
        public SandboxProcess start(SandboxPolicy policy, Command command) {
            throw new UnsupportedOperationException();
        }

        @Override
        public SandboxProcess start(String name, SandboxPolicy policy, Command command) {
            throw new UnsupportedOperationException();
        }

        @Override
        public SandboxProcess open(SandboxPolicy policy) {
            throw new UnsupportedOperationException();
        }

        @Override
        public SandboxProcess open(String name, SandboxPolicy policy) {
            throw new UnsupportedOperationException();
        }

        @Override
        public SandboxPool prepare(SandboxPolicy policy, int size) {
            throw new UnsupportedOperationException();
        }

        @Override
        public SandboxDirectory directory() {
            throw new UnsupportedOperationException();
        }

        @Override
        public SandboxBackend backend() {
            throw new UnsupportedOperationException();
        }
    }
}
