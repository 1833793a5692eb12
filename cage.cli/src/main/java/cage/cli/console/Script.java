package cage.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Text;
import cage.shell.Reply;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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
    private volatile int status;
    private volatile int signal;

    Script(CommandProcessor processor) {
        session = processor.createSession(new FileInputStream(FileDescriptor.in), out, err);
    }

    int run(String script) {
        List<Runnable> onResize = new CopyOnWriteArrayList<>();
        Signals.register("WINCH", () -> onResize.forEach(Runnable::run));
        Console.prepare(session, onResize);
        session.setJobListener(this);
        Thread thread = Thread.currentThread();
        ENDING_SIGNALS.forEach((name, number) -> Signals.register(name, () -> abandon(thread, number)));
        // The session stays open: closing it would interrupt a command that is in its grace period, and so kill it.
        try {
            session.execute(script);
            return signal != 0 ? 128 + signal : status;
        } catch (Exception e) {
            if (signal != 0) {
                return 128 + signal;
            }
            err.println("cage: " + Text.printable(Objects.requireNonNullElseGet(e.getMessage(), e::toString)));
            return Reply.FAILURE;
        }
    }

    /** Skips the rest of the script. A foreground command stops gracefully, and the framework's stop waits for it. */
    private synchronized void abandon(Thread script, int number) {
        if (signal == 0) {
            signal = number;
            Job job = session.foregroundJob();
            if (job != null) {
                job.interrupt();
            } else {
                script.interrupt();
            }
        }
    }

    @Override
    public void jobChanged(Job job, Job.Status previous, Job.Status current) {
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
