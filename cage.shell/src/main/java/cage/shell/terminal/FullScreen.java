package cage.shell.terminal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import cage.api.Terminal;
import cage.shell.VerbCaller;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** The terminal's second screen, until the person presses q or Ctrl-C. Closing brings the first back as it was. */
public final class FullScreen implements Closeable {
    /** What is shown. Lines and columns that do not fit are cut. */
    public interface Page {
        /** Returns printable lines for a window of this size. */
        List<String> fit(int columns, int rows);
    }

    private enum Input {
        RESIZE,
        QUIT,
        INTERRUPT
    }

    private static final String ENTER = "\033[?1049h";
    private static final String LEAVE = "\033[?1049l";
    private static final String HOME = "\033[H";
    private static final int CTRL_C = 3;

    private final VerbCaller caller;
    private final BlockingQueue<Input> inputs = new LinkedBlockingQueue<>();
    private final Closeable signals;
    private final TerminalModes modes;
    private final Keyboard keyboard;
    private Terminal size;

    private FullScreen(VerbCaller caller) throws IOException {
        this.caller = caller;
        signals = caller.listen(
                signal -> inputs.add(signal == VerbCaller.Signal.RESIZE ? Input.RESIZE : Input.INTERRUPT));
        modes = TerminalModes.takeSingleKeys();
        size = TerminalModes.sizeOfOwn();
        keyboard = Keyboard.connect(caller, new Keys());
        print(ENTER);
    }

    /** Returns whether the caller's stdout is a terminal that can move its cursor, and whose keys are the caller's. */
    public static boolean suits(VerbCaller caller) throws IOException {
        return !"dumb".equals(System.getenv("TERM")) && Keyboard.isAt(caller, 1) && Keyboard.isWith(caller);
    }

    public static FullScreen open(VerbCaller caller) throws IOException {
        return new FullScreen(caller);
    }

    /**
     * Shows a page for a time, and returns whether the person wants another.
     *
     * @throws InterruptedException after Ctrl-C, or a signal that ends the caller
     */
    public boolean show(Page page, Duration time) throws InterruptedException {
        long deadline = System.nanoTime() + time.toNanos();
        while (true) {
            draw(page);
            Input input = inputs.poll(deadline - System.nanoTime(), NANOSECONDS);
            if (input == Input.INTERRUPT) {
                throw new InterruptedException();
            } else if (input != Input.RESIZE) {
                return input == null;
            }
            size = TerminalModes.sizeOfOwn();
        }
    }

    @Override
    public void close() throws IOException {
        try (signals;
                modes;
                keyboard) {
            // After a resize, tmux would wrap what is left here into the first screen's history.
            print(HOME + Frames.of(List.of()) + LEAVE);
        }
    }

    private void draw(Page page) {
        int columns = size.columns().orElse(80) - 1; // Terminals differ in what they do at the last column.
        int rows = size.rows().orElse(24);
        print(HOME
                + Frames.of(page.fit(columns, rows).stream()
                        .limit(rows)
                        .map(line -> Frames.cut(line, columns))
                        .toList()));
    }

    private void print(String text) {
        caller.out().print(text);
        caller.out().flush();
    }

    private final class Keys extends OutputStream {
        @Override
        public void write(int key) {
            if (key == CTRL_C) {
                inputs.add(Input.INTERRUPT);
            } else if (key == 'q' || key == 'Q') {
                inputs.add(Input.QUIT);
            }
        }

        /** The terminal is gone. */
        @Override
        public void close() {
            inputs.add(Input.QUIT);
        }
    }
}
