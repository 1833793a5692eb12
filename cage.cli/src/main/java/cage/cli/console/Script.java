package cage.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Text;
import cage.shell.OwnStreams;
import cage.shell.VerbReply;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Converter;
import org.apache.felix.service.command.Job;
import org.apache.felix.service.command.JobListener;
import org.apache.felix.service.command.Result;
import org.jline.utils.Signals;

/** Runs a script. The value of each statement but an assignment is printed, and the last one gives the status. */
final class Script implements JobListener {
    private static final Map<String, Integer> ENDING_SIGNALS = Map.of("HUP", 1, "INT", 2, "TERM", 15);
    private static final Pattern ASSIGNMENT = Pattern.compile("\\S+\\s+=(\\s|$)");

    private final PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8);
    private final PrintStream err = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);
    private final CommandSession session;
    /** The status of a script that ends early. */
    private final CompletableFuture<Integer> end = new CompletableFuture<>();

    private volatile int status;

    Script(CommandProcessor processor) {
        session = processor.createSession(new FileInputStream(FileDescriptor.in), out, err);
        if (!OwnStreams.isTerminal(1)) {
            // Gogo takes the session's stdout for a terminal, and an empty table of colours for its default one.
            session.put("GREP_COLORS", "rs=");
            session.put("LS_COLORS", "rs=");
        }
    }

    int run(String script) {
        List<Runnable> onResize = new CopyOnWriteArrayList<>();
        Signals.register("WINCH", () -> onResize.forEach(Runnable::run));
        ENDING_SIGNALS.forEach((name, number) -> Signals.register(name, () -> abandon(128 + number)));
        Console.prepare(session, onResize, this::abandon);
        session.setJobListener(this);
        // The session stays open: closing it would interrupt a command that is in its grace period, and so kill it.
        try {
            session.execute(script);
        } catch (Exception e) {
            if (end.complete(VerbReply.FAILURE)) {
                err.println("cage: " + Text.printable(Objects.requireNonNullElseGet(e.getMessage(), e::toString)));
            }
        }
        return end.getNow(status);
    }

    /** Skips the rest of the script. A foreground command stops gracefully, and the framework's stop waits for it. */
    private void abandon(int exitStatus) {
        Job job = session.foregroundJob();
        if (end.complete(exitStatus) && job != null) {
            job.interrupt();
        }
    }

    @Override
    public void jobChanged(Job job, Job.Status previous, Job.Status current) {
        if (previous == Job.Status.Created && end.isDone()) {
            // Gogo has no other way to leave a script between two statements.
            throw new CancellationException();
        }
        if (job.parent() != null || previous != Job.Status.Foreground || current != Job.Status.Done) {
            return;
        }
        Result result = job.result();
        status = result.error();
        if (result.result() != null && !ASSIGNMENT.matcher(job.command()).lookingAt()) {
            String text = session.format(result.result(), Converter.INSPECT)
                    .toString()
                    .stripTrailing();
            if (!text.isEmpty()) {
                out.println(text);
            }
        }
    }
}
