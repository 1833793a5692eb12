package cage.bench.measure;

import static java.nio.charset.StandardCharsets.US_ASCII;

import cage.bench.support.Processes;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;

/** One running end of {@code traffic.c}. */
final class Traffic implements Closeable {
    /** The script gives the JVM's network namespace this address, and its hosts file this name for it. */
    static final String NAME = "bench.test";

    static final String ADDRESS = "203.0.113.1";
    static final int PORT = 8443;

    /** What a client is told to do. */
    enum Order {
        UPLOAD('u'),
        DOWNLOAD('d'),
        CONNECT('c'),
        LOOK_UP_AND_CONNECT('l'),
        HOLD('h'),
        RELEASE('r');

        private final char letter;

        Order(char letter) {
            this.letter = letter;
        }
    }

    private final Process process;
    private final BufferedReader answers;

    /** Waits until the program is ready. */
    Traffic(Process process) throws IOException {
        this.process = process;
        answers = process.inputReader(US_ASCII);
        answer();
    }

    /** Builds the program in a new folder that anyone can read, and returns that. */
    static Path build(Path scratch) throws IOException, InterruptedException, NoSuchAlgorithmException {
        Path folder = Files.createTempDirectory(scratch, "traffic");
        try (InputStream source = Objects.requireNonNull(Traffic.class.getResourceAsStream("traffic.c"))) {
            Files.copy(source, folder.resolve("traffic.c"));
        }
        Processes.finish(new ProcessBuilder("gcc", "-O2", "-o", "traffic", "traffic.c")
                .directory(folder.toFile())
                .start());
        SSLEngine tls = SSLContext.getDefault().createSSLEngine(NAME, PORT);
        tls.setUseClientMode(true);
        ByteBuffer hello = ByteBuffer.allocate(tls.getSession().getPacketBufferSize());
        tls.wrap(ByteBuffer.allocate(0), hello);
        Files.write(folder.resolve("hello"), Arrays.copyOf(hello.array(), hello.position()));
        return Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    static List<String> server(Path folder) {
        return List.of(folder + "/traffic", Integer.toString(PORT), folder + "/hello");
    }

    static List<String> client(Path folder) {
        return List.of(folder + "/traffic", "-", folder + "/hello");
    }

    /**
     * Returns the seconds that it took, which are negative for a transfer that failed. The count is of mebibytes for a
     * transfer, and otherwise of connections.
     */
    double order(Order order, int count, String host) throws IOException {
        process.getOutputStream()
                .write((order.letter + " " + count + " " + host + " " + PORT + "\n").getBytes(US_ASCII));
        process.getOutputStream().flush();
        return Long.parseLong(answer()) / 1e9;
    }

    ProcessHandle handle() {
        return process.toHandle();
    }

    @Override
    public void close() throws IOException {
        process.getOutputStream().close();
        try {
            Processes.finish(process);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException(e);
        }
    }

    private String answer() throws IOException {
        String line = answers.readLine();
        if (line == null) {
            throw new IOException(
                    "the traffic ended: " + new String(process.getErrorStream().readAllBytes(), US_ASCII));
        }
        return line;
    }
}
