package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Isolation;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.cli.Typed;
import cage.itest.harness.PlatformBase;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import javax.inject.Inject;
import org.junit.Test;

/** {@code cage stats} on real sandboxes, for a program and for a person. */
public class StatsCommandTest extends PlatformBase {
    private static final String TMUX = "tmux -f /dev/null -S tmux ";

    @Inject
    private SandboxLauncher launcher;

    private final String label = uniqueName();

    @Test
    public void theFiguresTellABusyLoopFromAMemoryHolderUnderEachIsolation() throws Exception {
        for (Isolation isolation : List.of(Isolation.namespaces(), Isolation.landlock())) {
            SandboxPolicy.Builder policy =
                    SandboxPolicy.builder().isolation(isolation).memory(256 << 20);
            start("busy-" + isolation, policy, "echo; while :; do :; done");
            start("holder-" + isolation, policy, "sleep 99 & sleep 99 & x=$(seq 2000000); echo; wait");
        }

        String json = output("cage stats --interval 500ms --label " + label);

        List<Double> rates = figures(json, "cpuPercent");
        assertThat(rates.subList(0, 2)).allMatch(rate -> rate > 0);
        assertThat(rates.subList(2, 4)).allMatch(rate -> rate < Math.min(rates.get(0), rates.get(1)));
        assertThat(figures(json, "processes")).containsExactly(1.0, 1.0, 3.0, 3.0);
        assertThat(figures(json, "memoryBytes")).map(bytes -> bytes > 14e6).containsExactly(false, false, true, true);
        assertThat(figures(json, "memoryLimitBytes")).containsOnly(256.0 * (1 << 20));
    }

    /** tmux is the terminal here, since it can say what is on its screen and what has scrolled off. */
    @Test
    public void theScreenFollowsTheSandboxesAndTheWindowAndIsLeftAsItWas() throws Exception {
        assumeProgram("tmux");
        SandboxPolicy.Builder policy = SandboxPolicy.builder().label("a", "\033[2J" + "界".repeat(60));
        SandboxProcess first = start("a", policy, "echo; sleep 99");
        start("b", policy, "echo; sleep 99");
        start("c", policy, "echo; sleep 99");
        String stats = "cage stats --interval 100ms --label " + label;
        Files.writeString(scratch.resolve("steps"), """
                trap : INT; stty -g > before
                %1$s; echo q $?
                %1$s </dev/null; echo ctrl-c $?
                sh -c 'echo $$ > pid; exec %1$s' 2>/dev/null; echo term $?
                stty -g > after; cat""".formatted(stats));
        closing(() -> Typed.run(scratch, TMUX + "kill-server"));
        output("SHELL=/bin/sh " + TMUX + "-u new -d -x 50 -y 3 'sh steps 2>/dev/null'");

        eventually(() -> assertThat(screen()).hasSize(3).endsWith("and 2 more"));
        output(TMUX + "resize-window -x 120 -y 6");
        eventually(() -> assertThat(screen()).hasSize(4).last().asString().contains("-c ", "\\x1b[2J"));
        first.kill();
        eventually(() -> assertThat(screen()).hasSize(3).noneMatch(line -> line.contains(first.name())));

        for (String key : List.of("C-z q", "C-c")) {
            output("rm -f shown; " + TMUX + "pipe-pane 'cat > shown'; " + TMUX + "send-keys " + key);
            // The next one is up when it has taken the second screen.
            eventually(() -> assertThat(scratch.resolve("shown")).content().containsPattern("(?s)\\?1049h.*NAME"));
        }
        output("kill $(cat pid)");

        eventually(() -> assertThat(scratch.resolve("after")).hasSameTextualContentAs(scratch.resolve("before")));
        assertThat(screen()).containsExactly("q 0", "ctrl-c 130", "term 143");
    }

    /** Returns once the script has printed something. */
    private SandboxProcess start(String name, SandboxPolicy.Builder policy, String script) throws IOException {
        SandboxProcess process = closing(
                launcher.start(label + "-" + name, policy.label(label, "").build(), Command.of("sh", "-c", script)));
        assertThat(process.getInputStream().read()).isNotNegative();
        return process;
    }

    private List<String> screen() throws Exception {
        return output(TMUX + "capture-pane -pS -").strip().lines().toList();
    }

    private String output(String line) throws Exception {
        return Typed.output(scratch, line);
    }

    private static List<Double> figures(String json, String field) {
        return Pattern.compile('"' + field + "\": ([0-9.]+)")
                .matcher(json)
                .results()
                .map(figure -> Double.valueOf(figure.group(1)))
                .toList();
    }
}
