package cage.bench.measure;

import cage.bench.support.ImageLayout;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A docker-registry on a free port of loopback, with no TLS and no authentication. */
final class DockerRegistry implements Closeable {
    private static final Pattern LISTENING = Pattern.compile("listening on (127\\.0\\.0\\.1:\\d+)\"");
    private static final int PATIENCE_SECONDS = 30;

    private final Process server;
    private final String address;

    DockerRegistry(Path scratch) throws IOException, InterruptedException {
        Path folder = Files.createTempDirectory(scratch, "registry");
        Path config = Files.writeString(folder.resolve("config.yml"), """
                version: 0.1
                log: {level: info, accesslog: {disabled: true}}
                storage: {filesystem: {rootdirectory: '%s/data'}}
                http: {addr: '127.0.0.1:0'}
                """.formatted(folder));
        Path log = folder.resolve("log");
        server = new ProcessBuilder("docker-registry", "serve", config.toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        address = awaitAddress(log);
    }

    /** Returns the start of a line that runs skopeo, which keeps its state and looks for credentials in a folder. */
    static String skopeo(Path state) {
        // Without the first variable, root's skopeo writes to /var/lib.
        return "_CONTAINERS_ROOTLESS_UID=1 XDG_DATA_HOME=" + state + " XDG_RUNTIME_DIR=" + state
                + " skopeo --insecure-policy copy --quiet ";
    }

    /** Uploads an image with layers in gzip or zstd, and returns its reference. */
    String push(ImageLayout layout, String name, String compression) throws IOException, InterruptedException {
        String reference = address + "/" + name + ":" + compression;
        // A repository that has a layer in another compression would keep that, and a folder takes any.
        layout.shell(skopeo(layout.folder()) + "--dest-compress-format " + compression + " " + layout.reference()
                + " oci:packed:it");
        layout.shell(skopeo(layout.folder()) + "--preserve-digests --dest-tls-verify=false oci:packed:it docker://"
                + reference + "; rm -r packed");
        return reference;
    }

    @Override
    public void close() {
        server.destroyForcibly().onExit().join();
    }

    private String awaitAddress(Path log) throws IOException, InterruptedException {
        Instant deadline = Instant.now().plusSeconds(PATIENCE_SECONDS);
        while (server.isAlive() && Instant.now().isBefore(deadline)) {
            Matcher listening = LISTENING.matcher(Files.readString(log));
            if (listening.find()) {
                return listening.group(1);
            }
            Thread.sleep(10);
        }
        close();
        throw new IOException("docker-registry did not start: " + Files.readString(log));
    }
}
