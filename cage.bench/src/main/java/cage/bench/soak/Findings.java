package cage.bench.soak;

import cage.api.Load;
import cage.api.OutputFiles;
import cage.api.SandboxLauncher;
import cage.bench.support.Action;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** What went wrong in a run, and a watchdog for what never returns. */
final class Findings {
    static final Duration PATIENCE = Duration.ofSeconds(30);

    private static final Duration HANG = Duration.ofSeconds(60);
    private static final int MOST_SHOWN = 30;

    private record Task(String what, long start) {}

    private final AtomicInteger count = new AtomicInteger();
    private final Map<Thread, Task> running = new ConcurrentHashMap<>();

    Findings() {
        Thread watchdog = new Thread(this::watch, "watchdog");
        watchdog.setDaemon(true);
        watchdog.start();
    }

    static void expect(boolean condition, Object actual) {
        if (!condition) {
            throw new IllegalStateException("unexpected: " + actual);
        }
    }

    void add(String finding) {
        if (count.incrementAndGet() <= MOST_SHOWN) {
            System.out.println("FAILED " + finding);
        }
    }

    /** Runs an action, and records it if it throws or hangs. */
    void attempt(String what, Action action) {
        running.put(Thread.currentThread(), new Task(what, System.nanoTime()));
        try {
            action.run();
        } catch (Exception e) {
            add(what + ": " + e);
        } finally {
            running.remove(Thread.currentThread());
        }
    }

    void expectNoSurvivor(String what, Runnable meanwhile) throws InterruptedException {
        List<String> left = Relatives.kill(Relatives.after(PATIENCE, meanwhile));
        if (!left.isEmpty()) {
            add(what + ": " + left.size() + " processes survived, such as " + left.get(0));
        }
    }

    /** To be called when no process is left, so that nothing is still removing one. */
    void expectNoPrivateFolder(String what) throws IOException {
        List<Path> left = PrivateFolders.all();
        if (!left.isEmpty()) {
            add(what + ": " + left.size() + " private folders remain, such as " + left.get(0));
            for (Path folder : left) {
                OutputFiles.delete(folder);
            }
        }
    }

    /** A place that is never given back would lower a ceiling's cap for good. */
    void expectNoLoad(String what, SandboxLauncher launcher) throws InterruptedException {
        Load none = Load.of(0, 0, 0);
        long start = System.nanoTime();
        while (!launcher.load().equals(none) && System.nanoTime() - start < PATIENCE.toNanos()) {
            Thread.sleep(10);
        }
        if (!launcher.load().equals(none)) {
            add(what + ": the load is still " + launcher.load());
        }
    }

    JvmResources expectNoGrowth(String what, JvmResources base) throws IOException, InterruptedException {
        JvmResources now = JvmResources.settled(base, PATIENCE);
        if (now.exceeds(base)) {
            add(what + ": grew from " + base + " to " + now);
        }
        return now;
    }

    void exit() {
        System.out.println(count.get() == 0 ? "Passed." : count + " failures.");
        System.exit(count.get() == 0 ? 0 : 1);
    }

    private void watch() {
        while (true) {
            LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            for (Task task : running.values()) {
                if (System.nanoTime() - task.start() > HANG.toNanos()) {
                    Thread.getAllStackTraces().forEach((thread, stack) -> {
                        System.out.println(thread.getName());
                        Stream.of(stack).forEach(frame -> System.out.println("    " + frame));
                    });
                    add(task.what() + " hangs, beside " + Relatives.kill(Relatives.all()));
                    exit();
                }
            }
        }
    }
}
