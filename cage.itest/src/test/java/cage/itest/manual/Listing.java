package cage.itest.manual;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Cage;
import cage.api.Command;
import cage.api.Outcome;
import cage.api.SandboxEvent;
import cage.api.SandboxLauncher;
import cage.api.SandboxListener;
import cage.api.SandboxPolicy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;

/** The variables that the manual's Java listings take for granted, and the program that runs one in a {@link Desk}. */
public abstract class Listing {
    static final String FAILED = "a command failed: ";

    private static final Command LAST = Command.of("true", "last");
    private static final CountDownLatch HEARD_LAST = new CountDownLatch(1);

    protected final SandboxLauncher launcher = Cage.launcher();
    protected final SandboxPolicy policy =
            SandboxPolicy.builder().readOnly("in", "/in").build();
    protected final Command command = Command.of("sh", "-c", "! test -d /out || cp /in/a.pdf /out/report.pdf");
    protected final Path input = Path.of("in");
    protected final Path output = Path.of("out");
    protected final Path checkout = Path.of(".");
    protected final byte[] upload = Desk.PDF.getBytes(UTF_8);

    /** The main class that a listing runs in a sandbox. */
    public static final class Parser {
        public static void main(String[] arguments) throws IOException {
            System.out.println(System.in.readAllBytes().length + " bytes");
        }
    }

    /** Tells of the outcomes that a listing does not look at. */
    public static final class Failures implements SandboxListener {
        @Override
        public void ended(SandboxEvent event, Outcome outcome) {
            if (!outcome.succeeded() && !outcome.killed()) {
                System.out.println(FAILED + outcome);
            }
            if (event.command().equals(Optional.of(LAST))) {
                HEARD_LAST.countDown();
            }
        }
    }

    protected abstract void run() throws Exception;

    /** Runs the subclass that the argument names. */
    public static void main(String[] arguments) throws Exception {
        Listing listing = (Listing) Class.forName(arguments[0]).getConstructor().newInstance();
        listing.run();
        // Events come in order, so none still waits after this one's.
        listing.launcher.run(SandboxPolicy.defaults(), LAST);
        HEARD_LAST.await();
    }
}
