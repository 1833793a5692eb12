package cage.bench.support;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** Runs one action on several threads. */
public final class Parallel {
    private Parallel() {}

    /** Returns when every thread has ended, and throws if one failed. */
    public static void run(int count, Action action) throws InterruptedException, ExecutionException {
        List<FutureTask<Boolean>> tasks = new ArrayList<>();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            FutureTask<Boolean> task = new FutureTask<>(() -> {
                action.run();
                return true;
            });
            tasks.add(task);
            threads.add(new Thread(task, "launcher-" + i));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
        for (FutureTask<Boolean> task : tasks) {
            task.get();
        }
    }
}
