package cage.shell.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Terminal;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The modes of a terminal, put back on the first close. The init restores what it changed, but not if it is killed. Java
 * cannot reach a terminal's modes without native code, so {@code stty} does.
 */
public final class TerminalModes implements Closeable {
    private static final Pattern SIZE = Pattern.compile("([1-9]\\d{0,3}) ([1-9]\\d{0,3})\n");
    private static final Redirect OWN = Redirect.from(Keyboard.TERMINAL.toFile());

    private final Redirect terminal;
    private final String saved;
    private boolean restored;

    private TerminalModes(Redirect terminal) throws IOException {
        this.terminal = terminal;
        saved = output(stty(terminal, "-g")).strip();
    }

    /** Saves those of the terminal on the JVM's stdin. */
    public static TerminalModes save() throws IOException {
        return new TerminalModes(Redirect.INHERIT);
    }

    /**
     * Saves those of the JVM's controlling terminal, and has it pass on each key at once and unseen. No key is a signal
     * then, so none can suspend the JVM while the terminal is changed.
     */
    static TerminalModes takeSingleKeys() throws IOException {
        TerminalModes modes = new TerminalModes(OWN);
        output(stty(OWN, "-icanon", "-echo", "-isig", "-ixon", "min", "1", "time", "0"));
        return modes;
    }

    /** Returns the size of the terminal on the JVM's stderr, which has neither figure if it cannot be told. */
    static Terminal sizeOfStderr() {
        // Opening it again could make it the JVM's controlling terminal, and after su it is not allowed.
        return size(
                new ProcessBuilder("/bin/sh", "-c", "exec stty size <&2 2>/dev/null").redirectError(Redirect.INHERIT));
    }

    /** The same for the JVM's controlling terminal. */
    static Terminal sizeOfOwn() {
        return size(stty(OWN, "size"));
    }

    @Override
    public void close() throws IOException {
        // It fails on a terminal that was hung up, which has nothing left to restore.
        if (!restored && !saved.isEmpty()) {
            restored = true;
            output(stty(terminal, saved));
        }
    }

    private static Terminal size(ProcessBuilder program) {
        try {
            Matcher size = SIZE.matcher(output(program));
            return size.matches()
                    ? Terminal.of(Integer.parseInt(size.group(2)), Integer.parseInt(size.group(1)))
                    : Terminal.inherit();
        } catch (IOException e) {
            return Terminal.inherit();
        }
    }

    private static ProcessBuilder stty(Redirect terminal, String... arguments) {
        ProcessBuilder stty = new ProcessBuilder("stty").redirectInput(terminal).redirectError(Redirect.DISCARD);
        stty.command().addAll(List.of(arguments));
        return stty;
    }

    private static String output(ProcessBuilder program) throws IOException {
        try (InputStream output = program.start().getInputStream()) {
            return new String(output.readAllBytes(), UTF_8);
        }
    }
}
