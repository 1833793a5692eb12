package cage.shell.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Terminal;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The modes of the terminal on the JVM's stdin, put back on the first close. The init restores what it changed, but not
 * if it is killed. Java cannot reach a terminal's modes without native code, so {@code stty} does.
 */
public final class TerminalModes implements Closeable {
    private static final Pattern SIZE = Pattern.compile("([1-9]\\d{0,3}) ([1-9]\\d{0,3})\n");

    private final String saved;
    private boolean restored;

    private TerminalModes(String saved) {
        this.saved = saved;
    }

    public static TerminalModes save() throws IOException {
        return new TerminalModes(stty("-g").strip());
    }

    /** Returns the size of the terminal on the JVM's stderr, which has neither figure if it cannot be told. */
    static Terminal sizeOfStderr() {
        try {
            // Opening it again could make it the JVM's controlling terminal, and after su it is not allowed.
            Matcher size = SIZE.matcher(output(new ProcessBuilder("/bin/sh", "-c", "exec stty size <&2 2>/dev/null")
                    .redirectError(ProcessBuilder.Redirect.INHERIT)));
            return size.matches()
                    ? Terminal.of(Integer.parseInt(size.group(2)), Integer.parseInt(size.group(1)))
                    : Terminal.inherit();
        } catch (IOException e) {
            return Terminal.inherit();
        }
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
        return output(new ProcessBuilder("stty", argument).redirectError(ProcessBuilder.Redirect.DISCARD));
    }

    private static String output(ProcessBuilder program) throws IOException {
        try (InputStream output =
                program.redirectInput(ProcessBuilder.Redirect.INHERIT).start().getInputStream()) {
            return new String(output.readAllBytes(), UTF_8);
        }
    }
}
