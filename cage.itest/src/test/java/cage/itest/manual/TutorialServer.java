package cage.itest.manual;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The tutorial's service, running on a free port of the loopback and with a temporary folder of its own. */
final class TutorialServer implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Pattern LISTENING = Pattern.compile("(?m)^Listening on port (\\d+)\\n");
    private static final HttpClient CLIENT = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    record Answer(int status, String type, String body) {
        static Answer refusal(int status, String text) {
            return new Answer(status, "text/plain", text + "\n");
        }

        static Answer picture(String bytes) {
            return new Answer(200, "image/png", bytes);
        }
    }

    private final Path temporary;
    private final Path log;
    private final Process process;

    /** Starts a command line of the page, in which {@code 0} has taken the place of the port. */
    TutorialServer(Desk desk, String commandLine) throws IOException {
        temporary = Files.createTempDirectory(desk.folder().getParent(), "tmp");
        log = Files.createTempFile(desk.folder().getParent(), "server", "");
        ProcessBuilder builder = desk.prepare(log, "sh", "-c", "exec " + commandLine);
        builder.environment().put("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1 -Djava.io.tmpdir=" + temporary);
        process = builder.start();
    }

    /** Waits until it listens. */
    String port() throws Exception {
        await("it listens", () -> !process.isAlive() || LISTENING.matcher(log()).find());
        assertThat(log()).containsPattern(LISTENING);
        return LISTENING.matcher(log()).results().findFirst().orElseThrow().group(1);
    }

    String log() throws IOException {
        return Files.readString(log);
    }

    /** Returns all that is in its temporary folder. */
    List<Path> jobs() throws IOException {
        try (Stream<Path> entries = Files.list(temporary)) {
            return entries.toList();
        }
    }

    CompletableFuture<Answer> send(String method, HttpRequest.BodyPublisher body) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port() + "/thumbnail"))
                .method(method, body)
                .timeout(PATIENCE)
                .build();
        return CLIENT.sendAsync(request, BodyHandlers.ofString(ISO_8859_1))
                .thenApply(response -> new Answer(
                        response.statusCode(),
                        response.headers().firstValue("Content-Type").orElse(""),
                        response.body()));
    }

    Answer post(String upload) throws Exception {
        return send("POST", BodyPublishers.ofString(upload)).get();
    }

    void await(String what, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.call()) {
            assertThat(deadline - System.nanoTime())
                    .as("%s; the log is %s", what, log())
                    .isPositive();
            Thread.sleep(10);
        }
    }

    /** Sends SIGTERM to the JVM alone. */
    void terminate() {
        process.toHandle().destroy();
    }

    int awaitExit() throws InterruptedException {
        assertThat(process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS))
                .as("it ends")
                .isTrue();
        return process.exitValue();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
