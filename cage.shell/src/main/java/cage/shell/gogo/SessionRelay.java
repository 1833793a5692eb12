package cage.shell.gogo;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Carries bytes between a command and those streams of a session that it cannot inherit, such as a Gogo pipe. */
final class SessionRelay implements Closeable {
    /** How long an output that has gone quiet may stay open after the end, held by a background process. */
    private static final long QUIET_MILLIS = 500;

    private final Executor threads;
    private final List<Pump> outputs = new ArrayList<>();
    private @Nullable FutureTask<?> input;

    SessionRelay(Executor threads) {
        this.threads = threads;
    }

    void input(InputStream session, OutputStream command) {
        input = new FutureTask<>(new Pump(session, command, command), null);
        threads.execute(input);
    }

    void output(InputStream command, PrintStream session) {
        Pump pump = new Pump(command, session, command);
        outputs.add(pump);
        threads.execute(pump);
    }

    /** Stops reading the input, and waits until all that the ended command wrote is delivered. */
    @Override
    public void close() throws InterruptedIOException {
        if (input != null) {
            input.cancel(true);
        }
        try {
            for (Pump pump : outputs) {
                pump.drain();
            }
        } catch (InterruptedException e) {
            throw new InterruptedIOException("interrupted before all output was delivered");
        }
    }

    /** Copies one stream, and closes the command's end when either side is done. */
    private static final class Pump implements Runnable {
        private final InputStream from;
        private final OutputStream to;
        private final Closeable commandEnd;
        private final CountDownLatch done = new CountDownLatch(1);
        /** Counts the start, the reads and the writes, so it is odd only while the pump waits for the next read. */
        private final AtomicLong steps = new AtomicLong();

        Pump(InputStream from, OutputStream to, Closeable commandEnd) {
            this.from = from;
            this.to = to;
            this.commandEnd = commandEnd;
        }

        @Override
        public void run() {
            byte[] buffer = new byte[1 << 16];
            try (commandEnd) {
                while (!(to instanceof PrintStream printer && printer.checkError())) {
                    steps.incrementAndGet();
                    int count = from.read(buffer);
                    steps.incrementAndGet();
                    if (count < 0) {
                        break;
                    }
                    to.write(buffer, 0, count);
                    to.flush();
                }
            } catch (IOException e) {
                // One side is gone. The command learns of it as in any pipeline, by end-of-file or SIGPIPE.
            } finally {
                done.countDown();
            }
        }

        void drain() throws InterruptedException {
            long before;
            do {
                before = steps.get();
            } while (!done.await(QUIET_MILLIS, TimeUnit.MILLISECONDS) && (steps.get() != before || before % 2 == 0));
        }
    }
}
