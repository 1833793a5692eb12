package cage.shell;

import cage.api.Command;
import cage.api.Redirect;
import cage.api.SandboxProcess;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Carries bytes between a command and those of the caller's streams that it cannot inherit, such as a Gogo pipe. */
final class Relay implements Closeable {
    /** How long an output that has gone quiet may stay open after the end, held by a background process. */
    private static final long QUIET_MILLIS = 200;

    private final List<Pump> outputs = new ArrayList<>();
    private final @Nullable Pump input;

    Relay(Caller caller, SandboxProcess process) {
        if (!caller.inheritable(1)) {
            outputs.add(Pump.output("stdout", process.getInputStream(), caller.out()));
        }
        if (!caller.inheritable(2)) {
            outputs.add(Pump.output("stderr", process.getErrorStream(), caller.err()));
        }
        input = caller.inheritable(0) ? null : Pump.input(caller.in(), process.getOutputStream());
    }

    static Command.Builder connect(Caller caller, Command.Builder command) {
        return command.stdin(redirect(caller, 0)).stdout(redirect(caller, 1)).stderr(redirect(caller, 2));
    }

    private static Redirect redirect(Caller caller, int stream) {
        return caller.inheritable(stream) ? Redirect.inherit() : Redirect.pipe();
    }

    /** Waits until all that the ended command wrote is delivered. */
    void drain() throws InterruptedException {
        for (Pump pump : outputs) {
            long before;
            do {
                before = pump.steps;
                pump.join(QUIET_MILLIS);
            } while (pump.isAlive() && (pump.steps != before || pump.steps % 2 == 1));
        }
    }

    /** Stops reading the caller's input, so that the next line typed goes to the shell. */
    @Override
    public void close() {
        if (input != null) {
            input.interrupt();
        }
    }

    /** Copies one stream, and closes the command's end when either side is done. */
    private static final class Pump extends Thread {
        private final InputStream from;
        private final OutputStream to;
        private final Closeable commandEnd;
        /** Counts reads and writes, so it is odd while a write is under way. */
        private volatile long steps;

        private Pump(String name, InputStream from, OutputStream to, Closeable commandEnd) {
            super("cage-shell-" + name);
            this.from = from;
            this.to = to;
            this.commandEnd = commandEnd;
            setDaemon(true);
        }

        static Pump input(InputStream caller, OutputStream command) {
            Pump pump = new Pump("stdin", caller, command, command);
            pump.start();
            return pump;
        }

        static Pump output(String name, InputStream command, PrintStream caller) {
            Pump pump = new Pump(name, command, caller, command);
            pump.start();
            return pump;
        }

        @Override
        public void run() {
            byte[] buffer = new byte[1 << 16];
            try (commandEnd) {
                for (long step = 0; !(to instanceof PrintStream printer && printer.checkError()); ) {
                    int count = from.read(buffer);
                    if (count < 0) {
                        break;
                    }
                    steps = ++step;
                    to.write(buffer, 0, count);
                    to.flush();
                    steps = ++step;
                }
            } catch (IOException e) {
                // One side is gone. The command learns of it as in any pipeline, by end-of-file or SIGPIPE.
            }
        }
    }
}
