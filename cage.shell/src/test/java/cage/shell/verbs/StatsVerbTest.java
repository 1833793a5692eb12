package cage.shell.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SandboxDirectory;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.shell.VerbReply;
import cage.shell.dto.StatsDTO;
import cage.shell.view.Dtos;
import cage.shell.view.StatsView;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StatsVerbTest extends VerbTestBase {
    private final SandboxInfo web = Fakes.running("web");
    private long nanos;
    private final StatsSampler sampler =
            new StatsSampler(Fakes.of(SandboxDirectory.class, directory), sandbox -> true, () -> nanos);

    @Test
    void theRateIsThatSinceTheSampleBefore() throws SandboxException {
        assertThat(rateAfterTwoSeconds(used(1000))).isNull();
        assertThat(rateAfterTwoSeconds(used(4010))).isEqualTo(150.5);
        assertThat(rateAfterTwoSeconds(used(4010))).isZero();
    }

    @Test
    void anotherHolderOfTheNameStartsAfresh() throws SandboxException {
        rateAfterTwoSeconds(used(0));

        assertThat(rateAfterTwoSeconds(used(1000).pid(77))).isNull();
        assertThat(rateAfterTwoSeconds(used(2000).pid(77))).isEqualTo(50);
        assertThat(rateAfterTwoSeconds(
                        used(3000).pid(77).started(web.started().orElseThrow().plusSeconds(5))))
                .isNull();
    }

    @Test
    void neitherASilenceNorATotalThatFallsGivesARate() throws SandboxException {
        rateAfterTwoSeconds(used(1000));

        assertThat(rateAfterTwoSeconds(Fakes.unresponsive("web").toBuilder())).isNull();
        assertThat(rateAfterTwoSeconds(used(3000))).isNull();
        assertThat(rateAfterTwoSeconds(used(2000))).isNull();
        assertThat(rateAfterTwoSeconds(used(2200))).isEqualTo(10);
    }

    @Test
    void oneThatEndsWhileItIsSampledHasNoRow() throws SandboxException {
        directory.put("list", List.of(Fakes.running("gone"), web));
        directory.put("inspect", Fakes.among(List.of(web)));

        assertThat(sampler.sample()).extracting(row -> row.name).containsExactly("web");
    }

    @Test
    void aProgramGetsJsonAndAShellGetsValues() {
        live(web.toBuilder().policy(Map.of("memory", List.of("512M")), true).build(), Fakes.unresponsive("x"));

        assertThat(shown("stats", "--interval", "100ms")).contains("\"memoryLimitBytes\": 536870912");
        caller.put("formatsValues", true);
        assertThat(shown("stats", "--interval", "100ms")).isEqualTo("""
                NAME  CPU%    CPU  MEMORY  LIMIT  PROCS  STATE
                web      0  1.25s    1.5M   512M      3  running
                x        -      -       -      -      -  unresponsive""");
    }

    @Test
    void namesAndLabelsChooseAndAnUnknownNameSparesTheRest() {
        live(Fakes.labelled("a", "team=x"), Fakes.labelled("b", "team=x"), Fakes.labelled("c", "team=y"));

        VerbReply reply = call("stats", "--interval", "100ms", "--label", "team=x", "a", "c", "gone");

        assertThat(reply.status()).isEqualTo(1);
        assertThat((String) reply.value()).contains("\"a\"").doesNotContain("\"b\"", "\"c\"");
        assertThat(stderr()).isEqualTo("cage: no sandbox is named gone\n");
        assertThat(call("stats", "gone")).isEqualTo(new VerbReply(1, null));
        assertThat(shown("stats", "--label", "none")).isEqualTo("[]");
    }

    @Test
    void anIntervalTooShortToMeasureIsRefused() {
        assertThat(call("stats", "--interval", "99ms").status()).isEqualTo(125);
        assertThat(stderr()).contains("at least 100ms");
    }

    @Test
    void aSmallWindowKeepsTheFiguresOfTheBusiest() {
        List<StatsDTO> rows = IntStream.range(0, 5)
                .mapToObj(i -> Dtos.stats(Fakes.running("n".repeat(60) + i), i == 0 ? null : i % 4 * 10.0))
                .toList();

        assertThat(StatsView.fitted(rows, 50, 4))
                .containsExactly(
                        "NAME          CPU%    CPU  MEMORY  LIMIT  PROCS  STATE",
                        "nnnn...nnnn2    20  1.25s    1.5M      -      3  running",
                        "nnnn...nnnn3    30  1.25s    1.5M      -      3  running",
                        "and 3 more");
        assertThat(StatsView.fitted(rows, 200, 6)).hasSize(6).noneMatch(line -> line.contains("..."));
    }

    private SandboxInfo.Builder used(long millis) {
        return web.toBuilder().cpuTime(Duration.ofMillis(millis));
    }

    private Double rateAfterTwoSeconds(SandboxInfo.Builder sandbox) throws SandboxException {
        nanos += Duration.ofSeconds(2).toNanos();
        live(sandbox.build());
        return sampler.sample().get(0).cpuPercent;
    }

    private void live(SandboxInfo... sandboxes) {
        directory.put("list", List.of(sandboxes));
        directory.put("inspect", Fakes.among(List.of(sandboxes)));
    }
}
