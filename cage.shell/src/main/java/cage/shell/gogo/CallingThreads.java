package cage.shell.gogo;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** The threads that are inside a command. */
final class CallingThreads {
    /** With each thread, whether Gogo has interrupted it already. */
    private final Map<Thread, BooleanSupplier> threads = new HashMap<>();

    synchronized void enter(BooleanSupplier cancelled) {
        threads.put(Thread.currentThread(), cancelled);
    }

    synchronized void leave() {
        threads.remove(Thread.currentThread());
        notifyAll();
    }

    /** Asks each command to stop, as Ctrl-C would, and kills those that outlast the patience. */
    synchronized void stopAll(Duration patience) throws InterruptedException {
        threads.forEach((thread, cancelled) -> {
            if (!cancelled.getAsBoolean()) {
                thread.interrupt();
            }
        });
        long deadline = System.nanoTime() + patience.toNanos();
        try {
            for (long left = patience.toNanos(); left > 0 && !threads.isEmpty(); left = deadline - System.nanoTime()) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            }
        } finally {
            threads.keySet().forEach(Thread::interrupt);
        }
    }
}
