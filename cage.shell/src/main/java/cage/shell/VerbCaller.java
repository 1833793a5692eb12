package cage.shell;

import cage.api.Command;
import cage.api.SandboxProcess;
import cage.api.Terminal;
import java.io.Closeable;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.function.Consumer;

/** Whoever typed a command: a process at a terminal, or a Gogo session. One serves one command. */
public interface VerbCaller {
    /** What a caller can be told while a command runs in the foreground. */
    enum Signal {
        /** Ctrl-C, sent to the caller's whole process group. */
        INTERRUPT,
        /** A request to stop, sent to the caller alone. */
        STOP,
        /** The terminal has a new size. */
        RESIZE
    }

    /** Returns what is typed before a command's name, such as {@code cage:}. */
    String prefix();

    /** Returns where to find launchers and the optional modules. */
    Services services();

    /** Returns the absolute folder at which relative paths start. */
    Path directory() throws IOException;

    /** Returns the output. */
    PrintStream out();

    /** Returns the stream for errors and progress. */
    PrintStream err();

    /** Returns whether stream 0, 1 or 2 is the JVM's own of that number, which a sandbox can be given as it is. */
    boolean inheritable(int stream);

    /** Connects the command's other streams, which are pipes. Closing the result delivers the rest of its output. */
    Closeable relay(SandboxProcess process, Command command);

    /** Returns whether a command may share the JVM's process group, so that the terminal's signals reach it. */
    boolean sharesProcessGroup();

    /** Returns whether a person is at stream 0, 1 or 2. */
    boolean isTerminal(int stream);

    /** Returns false while a shell inside the JVM has the command suspended or in the background. Any thread asks. */
    default boolean isInForeground() {
        return true;
    }

    /** Returns whether a script gets the command's value, and not just its output and status. */
    default boolean takesValue() {
        return false;
    }

    /** Returns whether the caller is a shell that takes values, and shows them itself. */
    default boolean formatsValues() {
        return false;
    }

    /** Returns the size for a command's own terminal. */
    Terminal terminal();

    /**
     * Sends signals to a listener in place of their usual effect, until the result is closed. The listener may block,
     * and delays no other signal. A caller that has no signals interrupts the command's thread instead.
     */
    Closeable listen(Consumer<Signal> listener);

    /** Until the result is closed, a signal that would end the caller interrupts this thread first, so it can clean up. */
    default Closeable interruptOnSignal() {
        return () -> {};
    }
}
