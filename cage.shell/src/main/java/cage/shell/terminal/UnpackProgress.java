package cage.shell.terminal;

import cage.api.SandboxPolicy;
import cage.shell.VerbCaller;
import cage.shell.view.Figures;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.LongConsumer;

/** A line on the terminal that counts up while an archive is unpacked, and is gone afterwards. */
public final class UnpackProgress implements LongConsumer {
    private static final String ERASE_LINE = "\r\033[K";

    private final PrintStream terminal;
    private final long total;
    private long shown = -1;

    private UnpackProgress(PrintStream terminal, long total) {
        this.terminal = terminal;
        this.total = Math.max(1, total);
    }

    /** Unpacks the policy's root ahead of the launcher, which would do the same in silence. */
    public static void show(SandboxPolicy policy, VerbCaller caller) throws IOException {
        if (policy.rootfs().isEmpty() || !caller.isTerminal(2)) {
            return;
        }
        Path archive = policy.rootfs().get().toPath();
        if (Files.isRegularFile(archive)) {
            UnpackProgress progress = new UnpackProgress(caller.err(), Files.size(archive));
            try {
                caller.services().roots().unpack(archive, progress);
            } finally {
                if (progress.shown >= 0) {
                    progress.draw("");
                }
            }
        }
    }

    @Override
    public void accept(long bytesRead) {
        long percent = Math.min(100, bytesRead * 100 / total);
        if (percent != shown) {
            shown = percent;
            draw("cage: unpacking the root, " + percent + "% of " + Figures.size(total));
        }
    }

    private void draw(String line) {
        terminal.print(ERASE_LINE + line);
        terminal.flush();
    }
}
