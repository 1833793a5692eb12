package cage.itest.contract.streams;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.cli.Typed;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.ModelBase;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.Test;

/** A stdin that is the caller's: a file stays a file and stays as it is, and unread input stays with the caller. */
public class SharedInputContract extends ModelBase {
    /** A file of the first size is copied, and one of the second is mounted. */
    private static final List<Integer> SIZES = List.of(1000, 3 << 20);

    private static final String TAMPER = "chmod 666 /dev/stdin; touch /dev/stdin; echo x >>/dev/stdin; echo x >&0;"
            + " truncate -s 0 /dev/stdin; ln -L /dev/stdin link; true";

    @Test
    public void aFileCanBeSoughtMappedAndReopened() throws Exception {
        for (int size : SIZES) {
            Command command = probe().stdin(Redirect.from(file(size))).build();

            assertThat(byEveryRoute(withProbe(), command))
                    .extracting(result -> result.stdoutText() + result.stderrText())
                    .containsOnly("at 0 of " + size + ", from a to z, changed 1000000\n");
        }
    }

    @Test
    public void soCanBytes() throws Exception {
        assertThat(output(withProbe().build(), probe().stdin(Redirect.text("a-z"))))
                .startsWith("at 0 of 3, from a to z");
    }

    @Test
    public void soCanAFileThatHasNoNameAnyMore() throws Exception {
        Path file = file(SIZES.get(1));
        String script = "exec <" + file + "; rm " + file + "; cage run --ro " + probePath() + " -- " + probePath();

        assertThat(Typed.output(scratch, script)).startsWith("at 0 of " + SIZES.get(1) + ", from a to z");
    }

    @Test
    public void aHugeFileIsNotCopiedAndIsNoMemoryOfTheSandbox() throws Exception {
        // Without a mount to show it through, the command must be able to open it.
        Path file = handOver(file(1000));
        try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
            sparse.seek(5L << 30);
            sparse.write('z');
        }
        Command command = sh("tail -c 1; stat -Lc %s /dev/stdin")
                .stdin(Redirect.from(file))
                .build();

        assertThat(byEveryRoute(SandboxPolicy.builder().memory(32 << 20), command))
                .extracting(RunResult::stdoutText)
                .containsOnly("z" + ((5L << 30) + 1) + "\n");
    }

    @Test
    public void aFileCannotBeChanged() throws Exception {
        for (int size : SIZES) {
            Path file = handOver(file(size));
            // Only a mount can make a file read-only as stdin that is writable by its name.
            Path writable = Run.isLandlock() ? handOver(Files.createDirectories(scratch.resolve("other"))) : scratch;
            SandboxPolicy.Builder policy =
                    SandboxPolicy.builder().writable(writable).directory(writable.toString());
            String describe = "stat -c '%a %s %h %Y %z' " + file + "; cksum " + file;
            String before = onHost(describe);

            byEveryRoute(policy, sh(TAMPER).stdin(Redirect.from(file)).build());
            assertThat(onHost(describe)).isEqualTo(before);

            output(policy.withoutMount(writable.toString()).writable(scratch).build(), "exec <" + file + "; " + TAMPER);
            assertThat(onHost(describe)).as("the control").isNotEqualTo(before);
            Files.deleteIfExists(writable.resolve("link"));
        }
    }

    @Test
    public void aFileThatTheCallerOpenedForWritingIsNeitherWrittenNorRead() throws Exception {
        Path file = write("file", "kept\n", "rw-------");

        assertThat(Typed.output(
                        scratch,
                        "cage run -- sh -c 'cat; echo x >&0; true' <>file 2>/dev/null; cage run -- cat 0>>file"))
                .isEqualTo("kept\n");
        assertThat(file).hasContent("kept\n");
    }

    @Test
    public void aFileOfProcIsReadToItsEnd() throws Exception {
        assertThat(output(DEFAULTS, sh("cat").stdin(Redirect.from("/proc/version"))))
                .isEqualTo(onHost("cat /proc/version"));
    }

    @Test
    public void aShellLoopKeepsItsLines() throws Exception {
        String loop = "while read x; do cage run -- echo $x; done";

        assertThat(Typed.output(scratch, "seq 2 >f; " + loop + " <f; seq 3 4 | " + loop))
                .isEqualTo("1\n2\n3\n4\n");
    }

    @Test
    public void whatACommandDidNotReadIsLeftForTheCaller() throws Exception {
        onHost("seq 20 >small; (seq 20; head -c 2M /dev/zero) >large; mkfifo -m 600 fifo");
        String socket = "cat small - | " + Probes.compile("stdio-on") + " socket \"$@\"";
        for (String script : List.of(
                "\"$@\" <small", "\"$@\" <large", "cat small | \"$@\"", "cat small >fifo & \"$@\" <fifo", socket)) {
            List<String> line = new ArrayList<>(List.of("sh", "-c", script, "sh"));
            line.addAll(ChildJvm.command(List.of(), TakingTurns.class));

            Process jvm = spawn(new ProcessBuilder(line).directory(scratch.toFile()));

            assertThat(jvm.inputReader().lines().limit(9))
                    .as(script)
                    .containsExactly("1", "new 2", "3", "pool 4", "5", "exec 6", "7", "killed 8", "9");
        }
    }

    @Test
    public void aPipeCanBeSharedWithAnotherReaderAndAFileKeepsThatOnesPosition() throws Exception {
        String script =
                "mkfifo -m 666 up go; { cage run --rw $PWD --chdir $PWD -- sh -c '%s echo >up; read _ <go; %s' <&3 &"
                        + " read _ <up; read a; read b; echo >go; wait; read c; echo $a $b $c; } 3<&0";

        assertThat(Typed.output(scratch, "seq 5 | (" + script.formatted("", "head -c 2 /dev/stdin") + ")"))
                .isEqualTo("3\n1 2 4\n");
        assertThat(Typed.output(scratch, "rm up go; seq 5 >f; exec <f; " + script.formatted("read x;", "")))
                .isEqualTo("1 2 3\n");
    }

    @Test
    public void whatAnotherReaderHasNotTakenStaysInALentFifo() throws Exception {
        String script =
                "mkfifo -m 666 up go; mkfifo in; exec 3<>in; seq 3 >in; cage run --rw $PWD --chdir $PWD -- bash -c"
                        + " 'until read -t 0; do :; done; echo >up; read _ <go; read x' <&3 &"
                        + " read _ <up; read a <&3; echo >go; wait; read b <&3; echo $a $b";

        assertThat(Typed.output(scratch, script)).isEqualTo("1 2\n");
    }

    @Test
    public void aFifoOfPacketsLosesNone() throws Exception {
        assumeProgram("python3");
        write("packets.py", """
                import fcntl, os
                fcntl.fcntl(1, fcntl.F_SETFL, os.O_DIRECT)
                for letter in b"ABCDEFGHIJ": os.write(1, bytes([letter]) * 3000)
                """, "rw-r--r--");

        assertThat(Typed.output(
                        scratch,
                        "mkfifo fifo; python3 packets.py >fifo & cage run -- cat <fifo | cut -c 1,3001,29999-"))
                .isEqualTo("ABJJ\n");
    }

    @Test
    public void aLentInputArrivesWholeWhateverTheSizeOfTheReads() throws Exception {
        byte[] content = new byte[1_000_003];
        new Random(3).nextBytes(content);
        Files.write(scratch.resolve("in"), content);

        Typed.output(
                scratch,
                "mkfifo -m 600 fifo; cat in >fifo & exec <fifo >out; for size in 7 4096 5000 128K; do"
                        + " cage run -- dd status=none iflag=count_bytes,fullblock count=250000 bs=$size; done; cat");

        assertThat(Files.mismatch(scratch.resolve("in"), scratch.resolve("out")))
                .isEqualTo(-1);
    }

    @Test
    public void aScriptGetsItsTerminalBackFromAShellInside() throws Exception {
        String name = uniqueName();
        Typed typed = closing(Typed.onTerminal(
                scratch,
                "for round in 1 2 3; do cage run --name " + name + " --env PS1=inside: -- bash --norc -i;"
                        + " printf 'asks '; read line; echo \"got <$line>\"; done"));

        for (String end : List.of("kill -9 $$\r", "exit\r", "")) {
            typed.expect("inside:");
            typed.type(end);
            if (end.isEmpty()) {
                launcher.directory().kill(name);
            }
            typed.expect("asks ");
            typed.type("a line\r");
            typed.expect("got <a line>");
        }
    }

    @Test
    public void soDoesOneWhoseShellCameFromAPool() throws Exception {
        String java = ChildJvm.line(ChildJvm.command(List.of(), PooledShell.class));
        Typed typed = closing(Typed.onTerminal(scratch, java + "; printf 'asks '; read line; echo \"got <$line>\""));

        typed.expect("inside:");
        typed.type("kill -9 $$\r");
        typed.expect("asks ");
        typed.type("a line\r");
        typed.expect("got <a line>");
    }

    @Test
    public void linesThatAreTypedAheadStayInTheTerminal() throws Exception {
        Typed typed = closing(Typed.onTerminal(
                scratch, "cage run -- sh -c 'echo up; read x; echo \"in <$x>\"'; read x; echo \"out <$x>\""));

        typed.expect("up");
        typed.type("one\rtwo\r");
        typed.expect("in <one>");
        typed.expect("out <two>");
    }

    private List<RunResult> byEveryRoute(SandboxPolicy.Builder builder, Command command) throws Exception {
        SandboxPolicy policy = builder.build();
        try (SandboxPool pool = launcher.prepare(policy, 1);
                SandboxProcess sandbox = launcher.open(policy)) {
            List<RunResult> results = List.of(launcher.run(policy, command), pool.run(command), sandbox.run(command));
            assertThat(results).allMatch(result -> result.outcome().succeeded());
            return results;
        }
    }

    private Path file(int size) throws Exception {
        Path file = write("file-" + size, "a" + "-".repeat(size - 2) + "z", "rw-------");
        return Files.setLastModifiedTime(file, FileTime.from(1_000_000, TimeUnit.SECONDS));
    }

    private static Path probePath() throws Exception {
        return Probes.compile("use-stdin");
    }

    private static SandboxPolicy.Builder withProbe() throws Exception {
        return SandboxPolicy.builder().readOnly(probePath());
    }

    private static Command.Builder probe() throws Exception {
        return Command.builder(probePath().toString());
    }
}
