package cage.itest.contract.limits;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.harness.NeedsNamespaces;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.Test;

/** The sizes of output, files, tmpfs, the stack and the descriptor table. */
public class SizeLimitContract extends ControlBase {
    private static final int OUTPUT = 100_000;
    private static final SandboxPolicy LITTLE_OUTPUT =
            SandboxPolicy.builder().maxOutput(OUTPUT).build();

    @Test
    public void aFloodOfOutputIsCutAtTheLimitAndEndsTheRun() throws Exception {
        RunResult result = launcher.run(
                LITTLE_OUTPUT,
                sh("trap '' PIPE; head -c 60000 /dev/zero >&2; yes; sleep 300").build());

        assertThat(result.outcome().limit()).hasValue(Limit.MAX_OUTPUT);
        assertThat(result.outcome().killed()).isFalse();
        assertThat(result.stdout().length + result.stderr().length).isEqualTo(OUTPUT);
    }

    @Test
    public void theOutputLimitIsExactEvenIfTheCommandExitsAtOnce() throws Exception {
        RunResult within = launcher.run(
                LITTLE_OUTPUT, sh("head -c " + OUTPUT + " /dev/zero").build());
        RunResult beyond = launcher.run(
                LITTLE_OUTPUT, sh("head -c " + (OUTPUT + 1) + " /dev/zero").build());

        assertThat(within.outcome().succeeded()).isTrue();
        assertThat(within.stdout().length).isEqualTo(OUTPUT);
        assertThat(beyond.outcome().limit()).hasValue(Limit.MAX_OUTPUT);
        assertThat(beyond.stdout().length).isEqualTo(OUTPUT);
    }

    @Test
    public void outputToAFileOrToNowhereIsLimitedToo() throws Exception {
        Path log = scratch.resolve("log");
        Command flood = sh("head -c 9M /dev/zero > /dev/stdout")
                .stdout(Redirect.to(log))
                .build();

        assertThat(launcher.run(LITTLE_OUTPUT, flood).outcome().limit()).hasValue(Limit.MAX_OUTPUT);
        assertThat(log).hasSize(OUTPUT);
        assertThat(launcher.run(
                                LITTLE_OUTPUT,
                                flood.toBuilder().stdout(Redirect.discard()).build())
                        .outcome()
                        .limit())
                .hasValue(Limit.MAX_OUTPUT);
    }

    @Test
    public void aFurtherCommandsFloodEndsThatCommandAlone() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(LITTLE_OUTPUT));

        RunResult flood = sandbox.run(Command.of("yes"));

        assertThat(flood.outcome().limit()).hasValue(Limit.MAX_OUTPUT);
        assertThat(flood.stdout().length).isEqualTo(OUTPUT);
        assertThat(sandbox.run(Command.of("echo", "next")).stdoutText()).isEqualTo("next\n");
    }

    @Test
    public void outputThatNobodyReadsDoesNotHoldUpATimeout() throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder()
                .maxOutput(900 * MIB)
                .timeout(Duration.ofMillis(300))
                .build();

        assertThat(endOf(closing(launcher.start(policy, Command.of("yes")))).limit())
                .hasValue(Limit.TIMEOUT);
    }

    @Test
    public void aFileStopsAtItsLimitWhichIsNamed() throws Exception {
        SandboxPolicy policy = sharingScratch().fileSize(MIB).build();

        Outcome within = launcher.run(
                        policy, sh("exec head -c 1M /dev/zero > within").build())
                .outcome();
        Outcome beyond = launcher.run(
                        policy, sh("exec head -c 2M /dev/zero > beyond").build())
                .outcome();

        assertThat(within.succeeded()).isTrue();
        assertThat(beyond.limit()).hasValue(Limit.FILE_SIZE);
        assertThat(scratch.resolve("beyond")).hasSize(MIB);
    }

    @Test
    public void aFileSizeThatTheCommandSetItselfIsNoLimitOfThePolicy() throws Exception {
        Command command =
                sh("ulimit -f 1; exec head -c 1M /dev/zero > /tmp/file").build();

        Outcome outcome = launcher.run(SandboxPolicy.defaults(), command).outcome();

        assertThat(outcome.signal()).hasValue(25);
        assertThat(outcome.limit()).isEmpty();
    }

    @Test
    @NeedsNamespaces("Landlock isolation has no tmpfs")
    public void aFullTmpfsFailsWritesAndEndsNothing() throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder().tmpfs("/tmp", MIB).build();

        RunResult result = launcher.run(
                policy,
                sh("head -c 2M /dev/zero > /tmp/file; wc -c < /tmp/file").build());

        assertThat(result.stderrText()).contains("No space left");
        assertThat(result.stdoutText()).isEqualTo(MIB + "\n");
        assertThat(result.outcome().succeeded()).isTrue();
    }

    @Test
    @NeedsNamespaces("Landlock isolation has no tmpfs")
    public void everyWritableTmpfsHasASize() throws Exception {
        Command sizes = sh("awk '$3 == \"tmpfs\" && $4 ~ /^rw/ { print $2 }' /proc/mounts | xargs df -B1 --output=size")
                .build();

        String output = launcher.run(SandboxPolicy.builder().tmpfs("/extra").build(), sizes)
                .stdoutText();

        assertThat(output.lines().skip(1).map(size -> Long.parseLong(size.strip())))
                .hasSizeGreaterThanOrEqualTo(5)
                .allMatch(size -> size > 0 && size <= SandboxPolicy.DEFAULT_TMPFS_SIZE);
    }

    @Test
    public void theStackHasTheGivenSize() throws Exception {
        Command recurse = Command.of("bash", "-c", "f() { (($1)) && f $(($1 - 1)); }; f 1000; ulimit -s");

        RunResult small = launcher.run(SandboxPolicy.builder().stack(256 << 10).build(), recurse);
        RunResult large = launcher.run(SandboxPolicy.builder().stack(64 * MIB).build(), recurse);

        assertThat(small.outcome().signal()).hasValue(11);
        assertThat(large.stdoutText()).isEqualTo("65536\n");
    }

    @Test
    public void openFilesAreHeldAtTheLimit() throws Exception {
        Command open = Command.of("bash", "-c", "while exec {fd}< /dev/null; do last=$fd; done; echo $last");

        assertThat(launcher.run(SandboxPolicy.builder().openFiles(20).build(), open)
                        .stdoutText())
                .isEqualTo("19\n");
    }

    @Test
    public void theCommandCannotRaiseALimit() throws Exception {
        SandboxPolicy policy = withProbe("use-processes")
                .fileSize(MIB)
                .stack(MIB)
                .openFiles(20)
                .processes(10)
                .build();
        // Under Landlock isolation the init counts the processes.
        List<String> resources = andWithNamespaces(List.of("f", "s", "n"), "u");
        Command raise = Command.of(
                "bash",
                "-c",
                "for r in " + String.join(" ", resources) + "; do ulimit -S$r hard; ulimit -$r 2000; ulimit -$r; done");

        assertThat(launcher.run(policy, raise).stdoutText().lines().map(Integer::parseInt))
                .hasSameSizeAs(resources)
                .allMatch(limit -> limit <= 1024);
        assertThat(launcher.run(DEFAULTS, raise).stdoutText().lines()).containsOnly("2000");
        assertThat(launcher.run(policy, Command.of("bash", "-c", "ulimit -u 2000; exec use-processes forks"))
                        .stdoutText())
                .isEqualTo("10 EAGAIN\n");
    }
}
