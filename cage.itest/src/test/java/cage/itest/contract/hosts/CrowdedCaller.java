package cage.itest.contract.hosts;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Cage;
import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxListener;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;

/**
 * For each line of stdin, uses up its limit on processes with threads and launches as it ends them one by one. Answers
 * with what became of each launch. It is a listener too, since listeners need a thread.
 */
public final class CrowdedCaller implements SandboxListener {
    static final int LIMIT = 100;

    private static final int MOST_ENDED = 15;
    private static final Command COMMAND = Command.of("sh", "-c", "exit 7");

    public static void main(String[] arguments) throws Exception {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        System.out.println("ready");
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            System.out.println(line.startsWith("pool") ? pooled() : plain());
        }
    }

    private static String plain() throws Exception {
        return crowded(() -> Cage.launcher().run(SandboxPolicy.defaults(), COMMAND));
    }

    private static String pooled() throws Exception {
        try (SandboxPool pool = Cage.launcher().prepare(SandboxPolicy.defaults(), 1)) {
            String answers = crowded(() -> pool.run(COMMAND));
            while (pool.waiting() == 0) {
                Thread.sleep(10); // the pool refills again
            }
            return answers;
        }
    }

    private static String crowded(Callable<RunResult> launch) throws Exception {
        Deque<Thread> crowd = new ArrayDeque<>();
        try {
            while (crowd.size() < LIMIT) {
                Thread thread = new Thread(CrowdedCaller::idle);
                thread.setDaemon(true);
                thread.start();
                crowd.add(thread);
            }
        } catch (OutOfMemoryError full) {
            // This is how the JVM says that it cannot start a thread.
        }
        StringJoiner answers = new StringJoiner("|");
        for (int ended = 0; !crowd.isEmpty(); ended++) {
            // A helper that the JDK has lost takes up each place that is freed singly.
            if (ended < MOST_ENDED && ended % 5 != 4) {
                answers.add(attempt(launch));
            }
            crowd.getFirst().interrupt();
            crowd.removeFirst().join();
        }
        return answers.add(attempt(launch)).toString();
    }

    private static String attempt(Callable<RunResult> launch) throws Exception {
        try {
            return launch.call().outcome().toString();
        } catch (SandboxException | OutOfMemoryError e) {
            return e.getClass().getSimpleName() + ": " + e.getMessage();
        }
    }

    private static void idle() {
        while (!Thread.interrupted()) {
            LockSupport.park();
        }
    }
}
