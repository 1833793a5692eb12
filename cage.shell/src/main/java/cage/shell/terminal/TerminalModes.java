package cage.shell.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;

/**
 * The modes of the terminal on the JVM's stdin, put back on the first close. The init restores what it changed, but not
 * if it is killed. Java cannot reach a terminal's modes without native code, so {@code stty} does.
 */
public final class TerminalModes implements Closeable {
    private final String saved;
    private boolean restored;

    private TerminalModes(String saved) {
        this.saved = saved;
    }

    public static TerminalModes save() throws IOException {
        return new TerminalModes(stty("-g").strip());
    }

    @Override
    public void close() throws IOException {
        if (!restored && !saved.isEmpty()) {
            restored = true;
            stty(saved);
        }
    }

    /** Returns what it prints. It fails on a terminal that was hung up, which has nothing left to restore. */
    private static String stty(String argument) throws IOException {
        Process stty = new ProcessBuilder("stty", argument)
                .redirectInput(ProcessBuilder.Redirect.INHERIT)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try (InputStream output = stty.getInputStream()) {
            return new String(output.readAllBytes(), UTF_8);
        }
    }
}
