package cage.shell;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The JVM's own three streams. */
public final class OwnStreams {
    private OwnStreams() {}

    /** Returns whether stream 0, 1 or 2 is a terminal. {@link System#console()} cannot tell for one alone. */
    public static boolean isTerminal(int stream) {
        try {
            String device =
                    Files.readSymbolicLink(Path.of("/proc/self/fd/" + stream)).toString();
            return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty") || device.equals("/dev/console");
        } catch (IOException e) {
            return false;
        }
    }
}
