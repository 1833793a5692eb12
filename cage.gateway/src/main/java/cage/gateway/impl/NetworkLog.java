package cage.gateway.impl;

import cage.api.Connection;
import cage.api.HostPath;
import cage.api.SandboxException;
import cage.api.Text;
import cage.gateway.io.impl.Causes;
import cage.gateway.io.impl.Scope;
import cage.gateway.keeper.impl.OpenFile;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A file of JSON lines, one for each connection. It is written aside, since a file can block. */
final class NetworkLog {
    private static final Logger LOG = LoggerFactory.getLogger(NetworkLog.class);
    private static final int VERSION = 1;
    private static final int MOST_WAITING_CHARS = 1 << 20;

    private final Scope scope;
    private final OutputStream file;
    private final String sandbox;
    private final StringBuilder waiting = new StringBuilder();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private boolean writing;
    private boolean closing;
    private @Nullable String failure;

    NetworkLog(Scope scope, OutputStream file, String sandbox) {
        this.scope = scope;
        this.file = file;
        this.sandbox = sandbox;
    }

    /** An earlier sandbox may have left a link or a FIFO there. Only the kernel's own names, as /dev/stderr, are such. */
    static OutputStream open(HostPath name) throws SandboxException {
        Path path = name.toPath().toAbsolutePath();
        try {
            if (isTheKernels(path)) {
                return Files.newOutputStream(path, StandardOpenOption.APPEND);
            }
            if (Files.exists(path, LinkOption.NOFOLLOW_LINKS)
                    && !Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)) {
                throw new IOException("it is a link or no regular file");
            }
            return Files.newOutputStream(
                    path, StandardOpenOption.CREATE, StandardOpenOption.APPEND, LinkOption.NOFOLLOW_LINKS);
        } catch (IOException e) {
            String cause = e instanceof NoSuchFileException
                    ? "its folder does not exist"
                    : e instanceof AccessDeniedException ? "permission denied" : e.getMessage();
            throw new SandboxException(
                    Text.printable(
                            "cannot open the network log " + name + ": " + cause + "; name a file that can be written"),
                    e);
        }
    }

    /** Returns the file that has just been opened under this name. */
    static OpenFile identify(HostPath name) throws SandboxException {
        Path path = name.toPath().toAbsolutePath();
        try {
            return isTheKernels(path) ? OpenFile.at(path) : OpenFile.at(path, LinkOption.NOFOLLOW_LINKS);
        } catch (IOException e) {
            throw new SandboxException(Text.printable("the network log " + name + " was removed as it was opened"), e);
        }
    }

    private static boolean isTheKernels(Path path) {
        return (path.startsWith("/dev") && !path.startsWith("/dev/shm")) || path.startsWith("/proc");
    }

    void add(Connection connection) {
        // Connections stop at half of this, so only refusals are ever left out.
        if (failure == null && (waiting.length() < 2 * MOST_WAITING_CHARS || connection.sent() > 0)) {
            waiting.append(line(sandbox, connection));
            write();
        }
    }

    Optional<String> obstacle() {
        return failure == null && waiting.length() > MOST_WAITING_CHARS
                ? Optional.of("the network log is too far behind")
                : Optional.ofNullable(failure);
    }

    CompletableFuture<Void> close() {
        closing = true;
        write();
        return closed;
    }

    private void write() {
        if (writing || closed.isDone() || (waiting.isEmpty() && !closing)) {
            return;
        }
        byte[] lines = waiting.toString().getBytes(StandardCharsets.US_ASCII);
        boolean last = closing;
        waiting.setLength(0);
        writing = true;
        var unused = scope.aside(() -> append(lines, last)).whenComplete((count, cause) -> {
            writing = false;
            if (cause != null && failure == null) {
                failure = "the network log cannot be written: " + Causes.describe(cause);
                LOG.warn("The sandbox {} gets no more connections, because {}", sandbox, failure);
            }
            if (last) {
                closed.complete(null);
            }
            write();
        });
    }

    private int append(byte[] lines, boolean last) throws IOException {
        try {
            file.write(lines);
            return lines.length;
        } finally {
            if (last) {
                file.close();
            }
        }
    }

    static String line(String sandbox, Connection connection) {
        return "{\"version\":" + VERSION
                + ",\"time\":"
                + quoted(connection.start().truncatedTo(ChronoUnit.MILLIS).toString())
                + ",\"sandbox\":" + quoted(sandbox)
                + ",\"host\":" + quoted(connection.host())
                + ",\"port\":"
                + (connection.port().isPresent() ? connection.port().getAsInt() : "null")
                + ",\"verdict\":" + quoted(connection.verdict().name())
                + ",\"reason\":" + connection.reason().map(NetworkLog::quoted).orElse("null")
                + ",\"address\":"
                + connection.address().map(at -> quoted(at.getHostAddress())).orElse("null")
                + ",\"sent\":" + connection.sent()
                + ",\"received\":" + connection.received()
                + ",\"millis\":" + connection.duration().toMillis()
                + ",\"omitted\":" + connection.omitted()
                + "}\n";
    }

    private static String quoted(String text) {
        StringBuilder out = new StringBuilder("\"");
        text.chars().forEach(c -> {
            if (c < ' ' || c > '~' || c == '"' || c == '\\') {
                out.append("\\u").append(HexFormat.of().toHexDigits((char) c));
            } else {
                out.append((char) c);
            }
        });
        return out.append('"').toString();
    }
}
