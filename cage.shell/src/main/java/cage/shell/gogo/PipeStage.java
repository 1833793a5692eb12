package cage.shell.gogo;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.PrintStream;
import java.util.List;
import org.apache.felix.service.command.Job;
import org.apache.felix.service.command.Process;

/** Where a command stands in a Gogo script: in a pipeline, in parentheses, in the background. */
record PipeStage(Process process, PrintStream out, PrintStream err) {
    static PipeStage current() {
        Process process = Process.Utils.current();
        if (process == null) {
            throw new IllegalStateException("a cage command must be called through CommandSession.execute");
        }
        return new PipeStage(process, printer(process.out()), printer(process.err()));
    }

    /**
     * Returns whether stream 0, 1 or 2 is surely the session's. Gogo's own test overlooks what was done to an enclosing
     * statement, as in <code>{ cage:ps } | sort</code>.
     */
    boolean isConsole(int stream) {
        for (Job outer = process.job().parent(); outer != null; outer = outer.parent()) {
            if (!outer.processes().stream().allMatch(stage -> stage.isTty(stream))) {
                return false;
            }
        }
        return process.isTty(stream);
    }

    /** Returns whether the statement ends a pair of parentheses, whose value it gives. */
    boolean isCaptured() {
        List<Process> pipeline = process.job().processes();
        return process.job().parent() != null && !process.isTty(1) && process.equals(pipeline.get(pipeline.size() - 1));
    }

    boolean isInForeground() {
        return outermost().status() == Job.Status.Foreground;
    }

    /** Returns whether Gogo has given up on the statement, as after Ctrl-C, and so has interrupted its thread. */
    boolean isCancelled() {
        return process.job().status() == Job.Status.Done;
    }

    /** Writes UTF-8, and hides a pending interrupt meanwhile, on which Gogo's channel would close the whole session. */
    private static PrintStream printer(PrintStream gogo) {
        return new PrintStream(gogo, true, UTF_8) {
            @Override
            public void write(byte[] bytes, int offset, int length) {
                boolean interrupted = Thread.interrupted();
                super.write(bytes, offset, length);
                if (interrupted) {
                    Thread.currentThread().interrupt();
                }
            }
        };
    }

    private Job outermost() {
        Job job = process.job();
        while (job.parent() != null) {
            job = job.parent();
        }
        return job;
    }
}
