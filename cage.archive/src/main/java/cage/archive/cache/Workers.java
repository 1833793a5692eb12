package cage.archive.cache;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadFactory;

/** The daemon threads of one piece of work, which do not outlast it. */
public final class Workers implements ThreadFactory, AutoCloseable {
    private static final long PATIENCE_MILLIS = 50;

    private final String name;
    private final List<Thread> threads = new CopyOnWriteArrayList<>();

    /** Takes the name of each thread. */
    public Workers(String name) {
        this.name = name;
    }

    @Override
    public Thread newThread(Runnable task) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        threads.add(thread);
        return thread;
    }

    /** Interrupts the threads until they have ended. Once is not enough, since a caller's listener may swallow it. */
    @Override
    public void close() {
        boolean interrupted = false;
        for (Thread thread : threads) {
            while (thread.isAlive()) {
                threads.forEach(Thread::interrupt);
                try {
                    thread.join(PATIENCE_MILLIS);
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
