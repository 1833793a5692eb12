package cage.itest.containers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;

/** Checks that a {@link Tenant} runs inside a container, without JUnit. Each public method of a subclass is one. */
abstract class ContainerChecks {
    static final long MIB = 1 << 20;
    static final SandboxPolicy DEFAULT = SandboxPolicy.builder().build();

    SandboxLauncher launcher;

    interface Attempt {
        void run() throws Exception;
    }

    static Command sh(String script) {
        return Command.of("sh", "-ec", script);
    }

    static String outputOf(RunResult result) {
        assertThat(result.outcome().succeeded())
                .as("%s: %s%s", result.outcome(), result.stdoutText(), result.stderrText())
                .isTrue();
        return result.stdoutText();
    }

    /** Runs a script in the container itself, and returns both its streams and then its exit code. */
    static String outside(String script) throws IOException, InterruptedException {
        Process shell = new ProcessBuilder("sh", "-ec", script)
                .redirectErrorStream(true)
                .start();
        shell.getOutputStream().close();
        return new String(shell.getInputStream().readAllBytes(), UTF_8) + "exit " + shell.waitFor();
    }

    /** Returns a new folder on the volume, which the command can write whoever its caller is. */
    static Path folder() throws IOException {
        return Files.setPosixFilePermissions(
                Files.createTempDirectory(Path.of(Tenant.DATA), "job"), PosixFilePermissions.fromString("rwxrwxrwx"));
    }

    void assertStdinCanSeek(long size) throws Exception {
        Path file = folder().resolve("input");
        try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
            sparse.setLength(size);
        }
        Command seek = Command.builder("perl", "-e", "print sysseek(STDIN, 0, 2) || die $!")
                .stdin(Redirect.from(file))
                .build();

        assertThat(outputOf(launcher.run(DEFAULT, seek))).isEqualTo(Long.toString(size));
    }

    static void eventually(Attempt attempt) throws Exception {
        Instant deadline = Instant.now().plus(Duration.ofSeconds(30));
        while (true) {
            try {
                attempt.run();
                return;
            } catch (AssertionError e) {
                if (Instant.now().isAfter(deadline)) {
                    throw e;
                }
                Thread.sleep(20);
            }
        }
    }
}
