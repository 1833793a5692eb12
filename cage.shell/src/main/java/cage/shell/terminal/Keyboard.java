package cage.shell.terminal;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import cage.shell.VerbCaller;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * Passes what is typed at the JVM's controlling terminal to a command, while the caller is in the foreground. Job
 * control does not apply to a sandbox in another session, which would go on taking the keys that are meant for the shell.
 */
public final class Keyboard implements Closeable {
    static final Path TERMINAL = Path.of("/dev/tty");
    private static final long WATCH_MILLIS = 50;

    // Fields of /proc/self/stat, counted from the one after the name.
    private static final int PROCESS_GROUP = 2;
    private static final int TERMINAL_DEVICE = 4;
    private static final int FOREGROUND_GROUP = 5;

    private final VerbCaller caller;
    private final OutputStream command;
    private final CountDownLatch closed = new CountDownLatch(1);

    /** A channel of its own, because only closing one ends a read that is pending. */
    private @Nullable FileChannel terminal;

    private Keyboard(VerbCaller caller, OutputStream command) {
        this.caller = caller;
        this.command = command;
    }

    /** Returns whether the caller's stream 0, 1 or 2 is the JVM's controlling terminal. */
    public static boolean isAt(VerbCaller caller, int stream) throws IOException {
        if (!caller.inheritable(stream) || !caller.isTerminal(stream)) {
            return false;
        }
        Object device = Files.getAttribute(Path.of("/proc/self/fd/" + stream), "unix:rdev");
        return device.toString().equals(status()[TERMINAL_DEVICE])
                || device.equals(Files.getAttribute(TERMINAL, "unix:rdev"));
    }

    /** Returns whether what is typed now is meant for the caller. */
    public static boolean isWith(VerbCaller caller) throws IOException {
        String[] status = status();
        return caller.isInForeground() && status[PROCESS_GROUP].equals(status[FOREGROUND_GROUP]);
    }

    public static Keyboard connect(VerbCaller caller, OutputStream command) {
        Keyboard keyboard = new Keyboard(caller, command);
        start(keyboard::watch);
        return keyboard;
    }

    private void watch() {
        try {
            do {
                listen(isWith(caller));
            } while (!closed.await(WATCH_MILLIS, MILLISECONDS));
        } catch (IOException | InterruptedException e) {
            endInput();
        }
    }

    private synchronized void listen(boolean wanted) throws IOException {
        if (wanted && terminal == null && closed.getCount() > 0) {
            FileChannel opened = FileChannel.open(TERMINAL);
            terminal = opened;
            start(() -> copy(opened));
        } else if (!wanted && terminal != null) {
            terminal.close();
            terminal = null;
        }
    }

    private void copy(FileChannel from) {
        ByteBuffer line = ByteBuffer.allocate(4096);
        try {
            while (from.read(line.clear()) >= 0) {
                command.write(line.array(), 0, line.position());
                command.flush();
            }
        } catch (IOException e) {
            if (!from.isOpen()) {
                return;
            }
        }
        endInput();
    }

    private void endInput() {
        closed.countDown();
        try {
            command.close();
        } catch (IOException e) {
            // The command has closed its end.
        }
    }

    /** Stops reading. The next key goes to whoever reads the terminal next. */
    @Override
    public void close() throws IOException {
        closed.countDown();
        listen(false);
    }

    private static String[] status() throws IOException {
        String status = Files.readString(Path.of("/proc/self/stat"), ISO_8859_1);
        return status.substring(status.lastIndexOf(')') + 2).split(" ", -1);
    }

    private static void start(Runnable work) {
        Thread thread = new Thread(work, "cage-keyboard");
        thread.setDaemon(true);
        thread.start();
    }
}
