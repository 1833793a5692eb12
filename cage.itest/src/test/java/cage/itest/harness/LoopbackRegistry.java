package cage.itest.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Debian's docker-registry on a free port of 127.0.0.1, with plain HTTP and no login. */
public final class LoopbackRegistry implements AutoCloseable {
    private static final Pattern LISTENING = Pattern.compile("listening on (127\\.0\\.0\\.1:\\d+)");

    private final Path folder;
    private final Process server;
    private final String host;

    /** Starts one that keeps its files in a new folder, and waits until it listens. */
    public LoopbackRegistry(Path folder) throws IOException, InterruptedException {
        this.folder = Files.createDirectories(folder);
        Path configuration = Files.writeString(folder.resolve("config.yml"), """
                version: 0.1
                log: {level: info}
                storage: {filesystem: {rootdirectory: "%s"}}
                http: {addr: "127.0.0.1:0", secret: test}
                """.formatted(folder));
        server = new ProcessBuilder("docker-registry", "serve", configuration.toString())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("log").toFile())
                .start();
        try {
            host = awaitHost();
        } catch (IOException | InterruptedException e) {
            close();
            throw e;
        }
    }

    /** Returns {@code 127.0.0.1:PORT}. */
    public String host() {
        return host;
    }

    /** Pushes an image as {@code NAME:TAG}, with options for {@code skopeo copy}, and returns its reference. */
    public String push(TestImages images, String tag, String name, String... options)
            throws IOException, InterruptedException {
        List<String> all = new ArrayList<>(List.of(options));
        all.add("--dest-tls-verify=false");
        images.copy(tag, "docker://" + host + "/" + name, all.toArray(String[]::new));
        return host + "/" + name;
    }

    /** Returns the file from which it serves a blob, without checking it. */
    public Path blob(String digest) {
        String hex = digest.substring(digest.indexOf(':') + 1);
        return folder.resolve("docker/registry/v2/blobs/sha256/" + hex.substring(0, 2) + "/" + hex + "/data");
    }

    /** Returns what it has logged, with a line for each request that it has answered. */
    public String log() throws IOException {
        return Files.readString(folder.resolve("log"));
    }

    @Override
    public void close() {
        server.destroyForcibly().onExit().join();
    }

    private String awaitHost() throws IOException, InterruptedException {
        while (server.isAlive()) {
            Matcher listening = LISTENING.matcher(log());
            if (listening.find()) {
                return listening.group(1);
            }
            Thread.sleep(10);
        }
        throw new IOException("docker-registry ended: " + log());
    }
}
