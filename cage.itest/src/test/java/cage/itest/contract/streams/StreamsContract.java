package cage.itest.contract.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.Redirect;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.CallerMain;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.Test;

/** Where the three streams can lead. */
public class StreamsContract extends ModelBase {
    private static final String REOPEN =
            "cat /dev/stdin >>/dev/stdout && echo err >>/dev/stderr && echo fd >>/dev/fd/1";

    @Test
    public void theStreamsArePipesByDefault() throws Exception {
        SandboxProcess process = start(DEFAULTS, sh("while read line; do echo out $line; echo err $line >&2; done"));

        for (String line : List.of("one", "two")) {
            process.outputWriter().append(line).append('\n').flush();
            assertThat(process.inputReader().readLine()).isEqualTo("out " + line);
            assertThat(process.errorReader().readLine()).isEqualTo("err " + line);
        }
        process.getOutputStream().close();

        assertThat(process.inputReader().readLine()).isNull();
        assertThat(process.waitFor()).isZero();
    }

    @Test
    public void aStreamEndsWhenTheCommandClosesIt() throws Exception {
        SandboxProcess process = start(DEFAULTS, sh("exec <&- >&-; exec sleep 9999"));

        assertThat(process.getInputStream().read()).isEqualTo(-1);
        eventually(() -> assertThatThrownBy(() -> {
                    process.getOutputStream().write('x');
                    process.getOutputStream().flush();
                })
                .isInstanceOf(IOException.class));
        assertThat(process.isAlive()).isTrue();
    }

    @Test
    public void closingTheOutputGivesTheCommandSigpipe() throws Exception {
        SandboxProcess process = start(DEFAULTS, Command.builder("yes"));

        process.getInputStream().close();

        assertThat(process.await().signal()).hasValue(13);
    }

    @Test
    public void discardedStreamsAreEmptyAndBottomless() throws Exception {
        SandboxProcess process = start(
                DEFAULTS,
                sh("test -z \"$(cat)\" && head -c 1M /dev/zero && head -c 1M /dev/zero >/dev/stderr")
                        .stdin(Redirect.discard())
                        .stdout(Redirect.discard())
                        .stderr(Redirect.discard()));

        assertThat(process.waitFor()).isZero();
        assertThat(process.getInputStream()).isEmpty();
        assertThat(process.getErrorStream()).isEmpty();
    }

    @Test
    public void filesAreReadReplacedAndAppendedTo() throws Exception {
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            Path in = write("in", "in\n", "rw-------");
            Path out = write("out", "a longer text that goes\n", "rw-------");
            Path err = write("err", "stays\n", "rw-------");

            output(
                    policy,
                    sh(REOPEN).stdin(Redirect.from(in)).stdout(Redirect.to(out)).stderr(Redirect.appendTo(err)));

            assertThat(out).hasContent("in\nfd\n");
            assertThat(err).hasContent("stays\nerr\n");
            assertThat(onHost("stat -c %u:%a in out err").lines()).containsOnly(Run.uid() + ":600");
        }
    }

    @Test
    public void aLargeFileIsWholeWhenTheWaitReturns() throws Exception {
        byte[] content = new byte[5_000_001];
        new Random(1).nextBytes(content);
        Path in = Files.write(scratch.resolve("in"), content);
        Path out = scratch.resolve("out");

        start(DEFAULTS, Command.builder("cat").stdin(Redirect.from(in)).stdout(Redirect.appendTo(out)))
                .await();

        assertThat(Files.mismatch(in, out)).isEqualTo(-1);
    }

    @Test
    public void whatWasWrittenToAFileSurvivesAKill() throws Exception {
        Path out = scratch.resolve("out");
        for (int round = 0; round < 20; round++) {
            SandboxProcess process = start(
                    DEFAULTS,
                    sh("head -c 60000 /dev/zero; echo up >&2; sleep 99").stdout(Redirect.to(out)));
            assertThat(process.errorReader().readLine()).isEqualTo("up");

            process.destroyForcibly().await();

            assertThat(out).hasSize(60_000);
        }
    }

    @Test
    public void aStoppedSupervisorThatRelaysToAFileCanBeKilled() throws Exception {
        SandboxProcess process = start(STOPPABLE, sh("sleep 9999").stdout(Redirect.to(scratch.resolve("out"))));
        HostProcess.of(process).signal("STOP");

        assertThat(process.destroyForcibly().await()).hasToString("signal 9 (killed)");
    }

    @Test
    public void outputThatAFullDiskRefusesIsMarkedAsLost() throws Exception {
        Caller caller = caller(unshared("mkdir small; mount -t tmpfs -o size=8k none small; exec \"$@\""), List.of());
        String toFile = "stdout=" + scratch + "/small/out";

        assertThat(caller.run(toFile, "head -c 8000 /dev/zero")).isEqualTo("exit 0:");
        assertThat(caller.run(toFile, "head -c 9000 /dev/zero")).endsWith("(output lost):");
        assertThat(caller.run(toFile, "exec yes")).isEqualTo("signal 13 (output lost):");
    }

    @Test
    public void stdinCanBeBytes() throws Exception {
        byte[] content = new byte[1_000_001];
        new Random(2).nextBytes(content);

        SandboxProcess process = start(DEFAULTS, sh("cat /dev/stdin").stdin(content));

        assertThat(Arrays.mismatch(process.getInputStream().readAllBytes(), content))
                .isEqualTo(-1);
        assertThat(output(DEFAULTS, sh("wc -c").stdin(new byte[0]))).isEqualTo("0");
    }

    @Test
    public void stderrCanJoinStdoutInOrder() throws Exception {
        Command.Builder command =
                sh("echo 1; echo 2 >&2; echo 3; echo 4 >/dev/stderr").stderr(Redirect.stdout());
        assertThat(output(DEFAULTS, command)).isEqualTo("1\n2\n3\n4");

        output(DEFAULTS, command.stdout(Redirect.to(scratch.resolve("out"))));
        assertThat(scratch.resolve("out")).hasContent("1\n2\n3\n4\n");
    }

    @Test
    public void pipesCanBeReopened() throws Exception {
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            SandboxProcess process = start(policy, sh("head -n 1 /dev/stdin >/dev/stdout; echo err >/dev/stderr"));
            process.outputWriter().append("in\n").flush();

            assertThat(process.getInputStream()).hasContent("in\n");
            assertThat(process.getErrorStream()).hasContent("err\n");
        }
    }

    @Test
    public void inheritedPipesSocketsAndTerminalsCanBeReopenedAndKeepTheirOwner() throws Exception {
        String relay = Probes.compile("stdio-on").toString();
        for (List<String> wrapper : List.of(List.<String>of(), List.of(relay, "socket"), List.of(relay, "terminal"))) {
            Caller caller = caller(wrapper, List.of());

            caller.send("run", "inherit", "sh", "-c", "echo up >/dev/stdout && head -n 1 /dev/stdin >/dev/fd/1");
            assertThat(caller.readLine()).as("%s", wrapper).isEqualTo("up");
            assertThat(onHost("stat -Lc %u /proc/" + caller.jvm().pid() + "/fd/[01]")
                            .lines())
                    .containsOnly(Integer.toString(Run.uid()));
            caller.type("typed\n");

            assertThat(caller.readLine()).as("%s", wrapper).isEqualTo("typed");
            assertThat(caller.readLine()).as("%s", wrapper).isEqualTo("exit 0:");
        }
    }

    @Test
    public void anInheritedFileKeepsTheOrderOfBothOutputs() throws Exception {
        Path log = scratch.resolve("log");
        Process jvm =
                spawn(ChildJvm.of(CallerMain.class).redirectErrorStream(true).redirectOutput(log.toFile()));

        jvm.outputWriter()
                .append("run\tinherit-output\tsh\t-c\techo 1; echo 2 >&2; echo 3 >/dev/stdout; echo 4 >&2\n")
                .close();

        assertThat(jvm.waitFor()).isZero();
        assertThat(log).content().startsWith("ready\n").endsWith("\n1\n2\n3\n4\nexit 0:\n");
    }
}
