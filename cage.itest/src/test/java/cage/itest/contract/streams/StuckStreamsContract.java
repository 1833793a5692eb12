package cage.itest.contract.streams;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Outcome;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.ContractBase;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.Before;
import org.junit.Test;

/** A FIFO or a terminal that is held open and never read. */
public class StuckStreamsContract extends ContractBase {
    private static final Duration LONG = Duration.ofSeconds(15);

    private Path fifo;

    @Before
    public void createFifo() throws Exception {
        fifo = scratch.resolve("fifo");
        assertThat(new ProcessBuilder("mkfifo", "-m", "600", fifo.toString())
                        .start()
                        .waitFor())
                .isZero();
    }

    @Test
    public void killingAFurtherCommandEndsItsWait() throws Exception {
        try (RandomAccessFile held = hold();
                SandboxProcess sandbox = launcher.open(SandboxPolicy.defaults());
                SandboxProcess flood = sandbox.exec(
                        Command.builder("yes").stdout(Redirect.to(fifo)).build())) {
            assertThat(held.read()).isEqualTo('y');
            flood.kill();

            Outcome outcome = flood.await(LONG).orElseThrow();
            assertThat(outcome.killed()).isTrue();
            assertThat(outcome.limit()).isEmpty();
            assertThat(sandbox.isAlive()).isTrue();
        }
    }

    @Test
    public void soDoesKillingItsSandbox() throws Exception {
        try (RandomAccessFile held = hold();
                SandboxProcess sandbox = launcher.open(SandboxPolicy.defaults());
                SandboxProcess flood =
                        sandbox.exec(Command.builder("sh", "-c", "head -c 100000 /dev/zero; echo up >&2; sleep 300")
                                .stdout(Redirect.to(fifo))
                                .build())) {
            assertThat(flood.errorReader().readLine()).isEqualTo("up");
            assertThat(held.read()).isZero();
            sandbox.kill();

            assertThat(flood.await(LONG).orElseThrow()).hasToString("signal 9 (killed) (output lost)");
        }
    }

    @Test
    public void outputThatAKillCutsShortIsNoTimeout() throws Exception {
        // More than the FIFO holds, and less than it and the relay do together.
        Command command = Command.builder("head", "-c", "100000", "/dev/zero")
                .stdout(Redirect.to(fifo))
                .build();
        try (RandomAccessFile held = hold();
                SandboxProcess process = launcher.start(SandboxPolicy.defaults(), command)) {
            assertThat(held.read()).isZero();
            eventually(() -> assertThat(process.descendants()).isEmpty());
            assertThat(process.isAlive()).isTrue();
            process.kill();

            assertThat(process.await(LONG).orElseThrow().limit()).isEmpty();
        }
    }

    @Test
    public void aTimeoutEndsARunOnAStuckTerminalThatCannotBeReopened() throws Exception {
        Path errors = scratch.resolve("errors");
        ProcessBuilder cage = new ProcessBuilder(Probes.compile("stdio-on").toString(), "exclusive-terminal");
        cage.command().addAll(List.of(Run.cageCommand().toString(), "run", "--backend", backend));
        cage.command().addAll(List.of("--new-session", "--timeout", "1s", "yes"));

        spawn(cage.redirectError(errors.toFile()));

        eventually(Duration.ofSeconds(30), () -> assertThat(errors).content().contains("limit --timeout 1s"));
    }

    @Test
    public void theCommandCannotChangeItsMode() throws Exception {
        Command command = Command.builder("sh", "-c", "chmod 666 /dev/stdin && stat -Lc %a /dev/stdin")
                .stdin(Redirect.from(fifo))
                .build();
        try (RandomAccessFile held = hold()) {
            held.write('x');
            RunResult result = launcher.run(SandboxPolicy.defaults(), command);
            // Under Landlock isolation not even the pipe that stands in for it can be changed.
            assertThat(result.stdoutText() + result.stderrText())
                    .matches(Run.isLandlock() ? "chmod: changing permissions .*\n" : "666\n");
        }
        assertThat(Files.getPosixFilePermissions(fifo)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    @Test
    public void aDescriptorsNameMeansTheJvmsDescriptor() throws Exception {
        try (RandomAccessFile held = hold();
                Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
            Path number = descriptors
                    .filter(this::leadsToFifo)
                    .findAny()
                    .orElseThrow()
                    .getFileName();
            Command echo = Command.builder("echo", "through")
                    .stdout(Redirect.to("/dev/fd/" + number))
                    .build();

            assertThat(launcher.run(SandboxPolicy.defaults(), echo).outcome().succeeded())
                    .isTrue();
            assertThat(held.readLine()).isEqualTo("through");
        }
    }

    private boolean leadsToFifo(Path descriptor) {
        try {
            return Files.isSameFile(descriptor, fifo);
        } catch (IOException e) {
            return false;
        }
    }

    private RandomAccessFile hold() throws IOException {
        return new RandomAccessFile(fifo.toFile(), "rw");
    }
}
