package cage.itest.contract.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.Limit;
import cage.api.RunResult;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.junit.Test;

/** {@code run} moves any amount of data in any order, keeps a bounded part, and cleans up when interrupted. */
public class CaptureContract extends ModelBase {
    private static final int LARGE = 3 << 20;

    @Test
    public void noOrderOfLargeStreamsDeadlocks() throws Exception {
        String out = "head -c 3M /dev/zero";
        String err = out + " >&2";
        String in = "cat >/dev/null";
        for (String script : List.of(
                String.join(";", out, err, in),
                String.join(";", err, in, out),
                String.join(";", in, err + " & " + out, "wait"),
                String.join(";", err, out),
                "tee /dev/stderr")) {
            RunResult result =
                    launcher.run(DEFAULTS, sh(script).stdin(new byte[LARGE]).build());

            assertThat(List.of(result.outcome().exitValue(), result.stdout().length, result.stderr().length))
                    .as(script)
                    .containsExactly(0, LARGE, LARGE);
        }
    }

    @Test
    public void aPipedStdinIsEmpty() throws Exception {
        assertThat(output(DEFAULTS, "wc -c")).isEqualTo("0");
    }

    @Test
    public void outputIsCutExactlyAtTheCap() throws Exception {
        RunResult result = launcher.run(
                DEFAULTS, sh("printf 12345; printf 123456 >&2").captureLimit(5).build());

        assertThat(List.of(result.stdoutText(), result.stderrText())).containsOnly("12345");
        assertThat(result.stdoutTruncated()).isFalse();
        assertThat(result.stderrTruncated()).isTrue();
        assertThat(List.of(result.stdoutDropped(), result.stderrDropped())).containsExactly(0L, 1L);
    }

    @Test
    public void aTailKeepsTheEndAndCountsTheRest() throws Exception {
        SandboxPool pool = closing(launcher.prepare(DEFAULTS, 1));
        SandboxProcess sandbox = start(DEFAULTS, Command.builder("cat"));
        Command build = sh("head -c 20000000 /dev/zero; echo error; printf 123456 >&2")
                .captureTail(6)
                .build();

        for (RunResult result : List.of(launcher.run(DEFAULTS, build), pool.run(build), sandbox.run(build))) {
            assertThat(List.of(result.stdoutText(), result.stderrText())).containsExactly("error\n", "123456");
            assertThat(List.of(result.stdoutDropped(), result.stderrDropped())).containsExactly(20_000_000L, 0L);
            assertThat(List.of(result.stdoutTruncated(), result.stderrTruncated()))
                    .containsExactly(true, false);
            assertThat(result.outcome().succeeded()).isTrue();
        }
    }

    @Test
    public void aTailHasTheLastWordsOfAFloodThatRanOutOfTime() throws Exception {
        Command flood = sh("trap 'kill $!; wait; echo stopped; exit' TERM; yes & wait")
                .captureTail(8)
                .timeout(Run.scaled(Duration.ofMillis(300)))
                .build();

        RunResult result = launcher.run(DEFAULTS, flood);

        assertThat(result.stdoutText()).isEqualTo("stopped\n");
        assertThat(result.outcome().limit()).contains(Limit.TIMEOUT);
    }

    @Test
    public void outputThatTheDefaultCapCutsIsLost() throws Exception {
        SandboxPool pool = closing(launcher.prepare(DEFAULTS, 1));
        SandboxProcess sandbox = start(DEFAULTS, Command.builder("cat"));
        Command flood = sh("head -c 20000000 /dev/zero").build();

        for (RunResult result : List.of(launcher.run(DEFAULTS, flood), pool.run(flood), sandbox.run(flood))) {
            assertThat(result.stdout().length).isEqualTo(Command.DEFAULT_CAPTURE_LIMIT);
            assertThat(result.stdoutTruncated()).isTrue();
            assertThat(result.outcome().exitCode()).hasValue(0);
            assertThat(result.outcome().outputLost()).isTrue();
            assertThat(result.outcome().succeeded()).isFalse();
            assertThat(result.toString()).contains("captureLimit");
        }
        assertThat(run(DEFAULTS, "head -c 16777217 /dev/zero >&2").outcome().outputLost())
                .isTrue();
        assertThat(run(DEFAULTS, "head -c 16777216 /dev/zero").outcome().succeeded())
                .isTrue();
    }

    @Test
    public void outputThatTheCallersCapCutsIsNotLost() throws Exception {
        for (int cap : List.of(0, Command.DEFAULT_CAPTURE_LIMIT)) {
            Command flood = sh("head -c 17M /dev/zero").captureLimit(cap).build();

            RunResult result = launcher.run(DEFAULTS, flood.toBuilder().build());

            assertThat(result.stdoutTruncated()).isTrue();
            assertThat(result.outcome().succeeded()).isTrue();
        }
    }

    @Test
    public void aFloodFarLargerThanTheHeapIsDroppedAndTheCommandGoesOn() throws Exception {
        Caller caller = caller(List.of(), List.of("-Xmx24m"));

        assertThat(caller.run("capture=" + (1 << 20), "head -c 99M /dev/zero >&2; echo end"))
                .isEqualTo("exit 0: end|(stderr cut)");
        assertThat(caller.run("tail=4", "head -c 99M /dev/zero; echo end")).isEqualTo("exit 0: (stdout cut)");
    }

    @Test
    public void anInterruptKillsWaitsAndThrows() throws Exception {
        for (String script : List.of("sleep 99; true", "exec >&- 2>&-; sleep 99; true", "yes; true")) {
            String name = uniqueName();
            Supplier<List<HostProcess>> programs =
                    () -> HostProcess.all(process -> process.file("cmdline").contains("# " + name));
            FutureTask<RunResult> run = new FutureTask<>(
                    () -> launcher.run(name, DEFAULTS, sh(script + " # " + name).build()));
            Thread thread = new Thread(run);
            thread.start();
            eventually(() -> assertThat(programs.get()).isNotEmpty());

            thread.interrupt();

            assertThatThrownBy(run::get).hasCauseInstanceOf(InterruptedException.class);
            assertThat(HostProcess.holdsName(name)).isFalse();
            assertThat(programs.get()).isEmpty();
        }
    }
}
