package cage.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class RunResultTest {
    private static final Outcome SUCCESS = Outcome.builder().build();

    @Test
    void fourEndsThatAShellCalls137StayApart() {
        List<Outcome> ends = List.of(
                Outcome.builder().signal(9).exitCode(137).build(),
                Outcome.builder().signal(9).build(),
                Outcome.builder().signal(9).killed(true).build(),
                Outcome.builder().signal(9).limit(Limit.MEMORY).build());

        assertThat(ends).doesNotHaveDuplicates().map(Outcome::exitValue).containsOnly(137);
        assertThat(ends)
                .allMatch(end -> end.exitCode().isPresent() != end.signal().isPresent());
        assertThat(ends).map(end -> end.toBuilder().build()).isEqualTo(ends);
        assertThat(ends)
                .map(Outcome::toString)
                .containsExactly("exit 137", "signal 9", "signal 9 (killed)", "signal 9 (limit: memory)");
    }

    @Test
    void exitingCleanlyOnATimeoutIsNoSuccess() {
        assertThat(SUCCESS.succeeded()).isTrue();
        assertThat(SUCCESS.toBuilder().limit(Limit.TIMEOUT).build().succeeded()).isFalse();
    }

    @Test
    void eachPartCountsForEqualityAndSurvivesACopy() {
        Duration second = Duration.ofSeconds(1);
        List<RunResult> results = List.of(
                RunResult.builder(SUCCESS).build(),
                RunResult.builder(SUCCESS).stdout(new byte[] {1}).build(),
                RunResult.builder(SUCCESS).stderr(new byte[] {1}).build(),
                RunResult.builder(SUCCESS).stdoutTruncated(true).build(),
                RunResult.builder(SUCCESS).stderrTruncated(true).build(),
                using(Usage.builder().wallTime(second)),
                using(Usage.builder().cpuTime(second, Usage.Source.CGROUP)),
                using(Usage.builder().cpuTime(second, Usage.Source.SAMPLED)),
                using(Usage.builder().peakMemory(1, Usage.Source.CGROUP)),
                using(Usage.builder().peakMemory(2, Usage.Source.CGROUP)));

        assertThat(results).doesNotHaveDuplicates();
        assertThat(results).map(result -> result.toBuilder().build()).isEqualTo(results);
    }

    @Test
    void outputIsCopiedReadAsUtf8AndKeptOutOfItsText() {
        byte[] output = {(byte) 0xc5, (byte) 0xbc, (byte) 0xff};
        RunResult result = RunResult.builder(SUCCESS).stdout(output).build();

        output[0] = 0;
        result.stdout()[1] = 0;

        assertThat(result.stdoutText()).isEqualTo("ż\ufffd");
        assertThat(result).hasToString("exit 0, 3 bytes of stdout, 0 of stderr");
    }

    private static RunResult using(Usage.Builder usage) {
        Usage copy = usage.build().toBuilder().build();
        return RunResult.builder(SUCCESS.toBuilder().usage(copy).build()).build();
    }
}
