package cage.shell.terminal;

import cage.api.ImageReference;
import cage.api.PullProgress;
import cage.api.Terminal;
import cage.shell.VerbCaller;
import java.io.Closeable;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Lines on the terminal that follow a pull, and are gone afterwards. A thread of its own draws them: a terminal that is
 * paused must not hold up the download, and an interrupt of the pull's threads in a write would close a Gogo session.
 */
public final class PullDisplay implements Consumer<PullProgress>, Closeable {
    private static final long FRAME_MILLIS = 100;
    private static final int FRAMES_PER_MEASURE = 20;

    private final VerbCaller caller;
    private final LayerBoard board;
    private final CountDownLatch closed = new CountDownLatch(1);
    private final CompletableFuture<Boolean> erased = new CompletableFuture<>();
    private List<String> shown = List.of();

    private PullDisplay(ImageReference image, VerbCaller caller) {
        this.caller = caller;
        board = new LayerBoard(image);
    }

    /** Starts one. It shows nothing unless the caller's stderr is a terminal that can move its cursor. */
    public static PullDisplay open(ImageReference image, VerbCaller caller) {
        PullDisplay display = new PullDisplay(image, caller);
        if (caller.isTerminal(2) && !"dumb".equals(System.getenv("TERM"))) {
            Thread painter = new Thread(display::paint, "cage-shell-progress");
            painter.setDaemon(true);
            painter.start();
        } else {
            display.erased.complete(true);
        }
        return display;
    }

    @Override
    public void accept(PullProgress news) {
        board.accept(news);
    }

    /** Returns when the lines are gone, even on a thread that is interrupted. */
    @Override
    public void close() {
        closed.countDown();
        erased.join();
    }

    private void paint() {
        try {
            Terminal size = Terminal.inherit();
            for (int frame = 0; !closed.await(FRAME_MILLIS, TimeUnit.MILLISECONDS); frame++) {
                if (frame % FRAMES_PER_MEASURE == 0) {
                    size = TerminalModes.sizeOfStderr();
                }
                if (caller.isInForeground()) {
                    // Terminals differ in what they do at the last column, and the last row keeps the typed line in
                    // view.
                    draw(board.lines(size.columns().orElse(80) - 1, size.rows().orElse(1) - 1));
                } else {
                    shown = List.of(); // The shell has written beneath them.
                }
            }
            draw(List.of());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            erased.complete(true);
        }
    }

    /** The cursor rests at the end of the last line, so that the echo of Ctrl-C is erased with it. */
    private void draw(List<String> lines) {
        if (lines.equals(shown)) {
            return;
        }
        String home = shown.size() > 1 ? "\r\033[" + (shown.size() - 1) + "A" : "\r";
        caller.err().print(home + Frames.of(lines));
        caller.err().flush();
        shown = lines;
    }
}
