package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import cage.api.Text;
import com.google.gson.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs {@code docker-credential-NAME get}. What a helper prints is never shown, since it may be the secret. */
final class CredentialHelper {
    private static final int MOST_BYTES = 1 << 20;
    private static final String NO_ENTRY = "credentials not found in native keychain";
    private static final String TOKEN_USER = "<token>";

    private final ClientHost host;
    private final Duration limit;
    private final Waits waits;

    CredentialHelper(ClientHost host, Duration limit, Waits waits) {
        this.host = host;
        this.limit = limit;
        this.waits = waits;
    }

    /** Returns null if the helper has no entry for the key. */
    @Nullable
    Login ask(String name, String key, String file) throws IOException {
        String program = "docker-credential-" + name;
        String source = Text.printable(program) + ", which " + file + " names";
        ProcessBuilder builder = new ProcessBuilder(locate(program, source).toString(), "get");
        builder.environment().keySet().retainAll(host.environment().keySet());
        builder.environment().putAll(host.environment());
        Process process = builder.redirectError(ProcessBuilder.Redirect.DISCARD).start();
        Closeable end = () -> kill(process);
        waits.hold(end);
        try {
            byte[] output = converse(process, key, source);
            if (process.exitValue() != 0 && new String(output, UTF_8).contains(NO_ENTRY)) {
                return null;
            }
            JsonObject json = process.exitValue() == 0 ? JsonFields.parse(output) : null;
            if (json == null) {
                throw new IOException(source + ", "
                        + (process.exitValue() == 0 ? "prints no JSON" : "exits with " + process.exitValue())
                        + "; see why with `echo " + Text.printable(key + " | " + program) + " get`");
            }
            String user = JsonFields.text(json, "Username");
            String secret = JsonFields.text(json, "Secret");
            if (secret.isEmpty()) {
                return null;
            }
            return user.equals(TOKEN_USER)
                    ? new Login.IdentityToken(secret, source)
                    : new Login.UserPassword(user, secret, source);
        } finally {
            waits.release(end);
        }
    }

    /** A relative entry of PATH would run a program from whatever folder the user is in. */
    private Path locate(String program, String source) throws IOException {
        if (program.matches("[\\w.+-]+")) {
            for (String folder : host.environment().getOrDefault("PATH", "").split(":", -1)) {
                Path file = Path.of(folder, program);
                if (file.isAbsolute() && Files.isRegularFile(file) && Files.isExecutable(file)) {
                    return file;
                }
            }
        }
        throw new IOException(source + ", is not on the PATH; install it, or remove it from that file");
    }

    /** Reads only what is there, since an agent that the helper starts may keep the pipe open. */
    private byte[] converse(Process process, String key, String source) throws IOException {
        try (OutputStream in = process.getOutputStream()) {
            in.write(key.getBytes(UTF_8));
        } catch (IOException e) {
            // It has ended without reading, and its status tells the rest.
        }
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        InputStream out = process.getInputStream();
        for (long start = System.nanoTime(); System.nanoTime() - start < limit.toNanos(); ) {
            boolean ended;
            try {
                ended = process.waitFor(Waits.GLANCE_MILLIS, MILLISECONDS);
            } catch (InterruptedException e) {
                throw Waits.interrupted();
            }
            waits.check();
            output.writeBytes(out.readNBytes(out.available()));
            if (output.size() > MOST_BYTES) {
                throw new IOException(source + ", prints more than any login");
            }
            if (ended) {
                return output.toByteArray();
            }
        }
        throw new IOException(source + ", gave no answer in " + ClientTimeouts.words(limit) + "; unlock its keychain");
    }

    private static void kill(Process process) {
        List<ProcessHandle> children = process.isAlive() ? process.descendants().toList() : List.of();
        process.destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
    }
}
