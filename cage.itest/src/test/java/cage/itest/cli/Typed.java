package cage.itest.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.harness.Run;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** A line of {@code sh} that a user types, with {@code cage} on the PATH and on the run's backend and isolation. */
public final class Typed implements Closeable {
    /** How a line ended. */
    public record Result(int status, String stdout, String stderr) {}

    private static final Pattern ESCAPES = Pattern.compile("\033(\\[[0-9;?]*[ -/]*[@-~]|[=>])|\r");

    private final Process process;
    private final Path stdout;
    private final Path stderr;
    private int seen;

    private Typed(Path folder, String... command) throws IOException {
        stdout = Files.createTempFile("stdout", "");
        stderr = Files.createTempFile("stderr", "");
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectOutput(stdout.toFile())
                .redirectError(stderr.toFile());
        builder.environment().put("PATH", Run.cageCommand().getParent() + ":" + System.getenv("PATH"));
        builder.environment().put("CAGE_JAVA_OPTS", String.join(" ", Run.jvmOptions()));
        builder.environment().putAll(Map.of("SHELL", "/bin/sh", "TERM", "xterm"));
        process = builder.start();
    }

    /** Starts a line in a session of its own. After {@code exec}, signals reach the command that follows. */
    public static Typed start(Path folder, String line) throws IOException {
        return new Typed(folder, "setsid", "sh", "-c", line);
    }

    /** Starts a line on a real terminal of 100 by 30, through {@code script}. */
    public static Typed onTerminal(Path folder, String line) throws IOException {
        return new Typed(folder, "script", "-qefc", "stty columns 100 rows 30; tty > .tty; " + line, "/dev/null");
    }

    /** Runs a line to its end, with an empty stdin. */
    public static Result run(Path folder, String line) throws IOException, InterruptedException {
        try (Typed typed = start(folder, line)) {
            typed.process.getOutputStream().close();
            return typed.end();
        }
    }

    /** Runs a line that must succeed in silence, and returns its stdout. */
    public static String output(Path folder, String line) throws IOException, InterruptedException {
        Result result = run(folder, line);
        assertThat(result).as(line).isEqualTo(new Result(0, result.stdout(), ""));
        return result.stdout();
    }

    public void type(String keys) throws IOException {
        process.getOutputStream().write(keys.getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    public void signal(String name) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", "kill -s " + name + " " + process.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    /** Waits until the text shows on stdout, after whatever was expected last. */
    public void expect(String text) throws IOException, InterruptedException {
        long deadline = System.nanoTime() + Run.scaled(Duration.ofSeconds(30)).toNanos();
        boolean over = false;
        while (!read(stdout).substring(seen).contains(text)) {
            assertThat(over)
                    .as("%s never showed in:%n%s%n%s", text, read(stdout), read(stderr))
                    .isFalse();
            over = process.waitFor(10, TimeUnit.MILLISECONDS) || System.nanoTime() - deadline > 0;
        }
        seen = read(stdout).indexOf(text, seen) + text.length();
    }

    public Result end() throws IOException, InterruptedException {
        return new Result(process.waitFor(), read(stdout), read(stderr));
    }

    @Override
    public void close() throws IOException {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly();
        Files.delete(stdout);
        Files.delete(stderr);
    }

    /** Returns the text without what a terminal would not show. */
    private static String read(Path file) throws IOException {
        return ESCAPES.matcher(new String(Files.readAllBytes(file), UTF_8)).replaceAll("");
    }
}
