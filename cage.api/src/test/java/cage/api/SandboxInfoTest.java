package cage.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SandboxInfoTest {
    @Test
    void eachPartCountsForEqualityAndSurvivesACopy() {
        List<String> words = List.of("a");
        List<SandboxInfo> all = Stream.of(
                        running(),
                        SandboxInfo.builder("other", SandboxInfo.State.RUNNING),
                        SandboxInfo.builder("job", SandboxInfo.State.UNRESPONSIVE),
                        running().pid(1),
                        running().commandPid(1),
                        running().started(Instant.EPOCH),
                        running().processes(1),
                        running().cpuTime(Duration.ZERO),
                        running().memory(1),
                        running().backend("a"),
                        running().isolation(Isolation.landlock()),
                        running().command(words),
                        running().policy(Map.of("ro", words), false),
                        running().policy(Map.of(), true),
                        running().layers(words),
                        running().missingLayers(words),
                        running().callerPid(1),
                        running().callerBundle("a"))
                .map(SandboxInfo.Builder::build)
                .toList();

        assertThat(all)
                .doesNotHaveDuplicates()
                .map(info -> info.toBuilder().build())
                .isEqualTo(all);
    }

    @Test
    void anOutcomeKeepsItsIsolationAndNoSandboxHasAuto() {
        Outcome outcome = Outcome.builder().isolation(Isolation.landlock()).build();

        assertThat(outcome.toBuilder().build())
                .isEqualTo(outcome)
                .isNotEqualTo(Outcome.builder().build());
        assertThatIllegalArgumentException().isThrownBy(() -> Outcome.builder().isolation(Isolation.auto()));
        assertThatIllegalArgumentException().isThrownBy(() -> running().isolation(Isolation.auto()));
    }

    private static SandboxInfo.Builder running() {
        return SandboxInfo.builder("job", SandboxInfo.State.RUNNING);
    }
}
