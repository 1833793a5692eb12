package cage.itest.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Cage;
import cage.api.Command;
import cage.api.NameInUseException;
import cage.api.Outcome;
import cage.api.PolicyOption;
import cage.api.Redirect;
import cage.api.SandboxDirectory;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.Usage;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * A child JVM that uses cage on request. A request is a line of words with tabs between them. The reply is one line:
 * the result, or the simple name and the message of an exception.
 */
public final class Operator {
    private final SandboxLauncher launcher;
    private final SandboxPolicy.Builder policy = SandboxPolicy.builder();

    /** Keeps handles and pools from being collected. */
    private final Queue<Closeable> kept = new ConcurrentLinkedQueue<>();

    private Operator(SandboxLauncher launcher) {
        this.launcher = launcher;
    }

    public static void main(String[] arguments) throws Exception {
        Operator operator = new Operator(Cage.launcher(arguments[0]));
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        System.out.println("ready");
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            try {
                System.out.println(operator.answer(line.split("\t")));
            } catch (SandboxException e) {
                System.out.println(e.getClass().getSimpleName() + ": " + e.getMessage());
            }
        }
    }

    private Object answer(String[] words) throws Exception {
        SandboxDirectory directory = launcher.directory();
        switch (words[0]) {
            case "set" -> PolicyOption.named(words[1]).orElseThrow().apply(policy, words[2], Path.of("/"));
            case "tie" -> policy.stopWithCaller(true);
            case "prepare" -> keep(launcher.prepare(policy.build(), Integer.parseInt(words[1])));
            case "terminate" -> directory.terminate(words[1]);
            case "kill" -> directory.kill(words[1]);
            case "detach" ->
                launcher.start(words[1], policy.build(), script(words[2])).detach();
            default -> {
                return result(words);
            }
        }
        return "done";
    }

    private Object result(String[] words) throws Exception {
        SandboxDirectory directory = launcher.directory();
        return switch (words[0]) {
            case "start" ->
                keep(launcher.start(words[1], policy.build(), script(words[2]))).pid();
            case "start-pooled" ->
                keep(keep(launcher.prepare(policy.build(), 1)).start(words[1], script(words[2])))
                        .pid();
            case "open" -> keep(launcher.open(words[1], policy.build())).pid();
            case "exec" -> keep(directory.exec(words[1], script(words[2]))).pid();
            case "exec-and-wait" ->
                keep(directory.exec(words[1], script(words[2]))).await();
            case "await" -> inFull(directory.await(words[1]));
            case "ended" ->
                directory.ended().stream()
                        .filter(info -> info.name().equals(words[1]))
                        .map(info -> info.outcome().orElseThrow())
                        .toList();
            case "inspect" -> directory.inspect(words[1]).state();
            case "list" ->
                directory.list().stream()
                        .filter(info -> info.name().equals(words[1]))
                        .map(SandboxInfo::state)
                        .toList();
            case "race" -> race(words[1], Integer.parseInt(words[2]), script(words[3]));
            default -> throw new IllegalArgumentException(words[0]);
        };
    }

    /** Returns all that an outcome holds, to the nanosecond. */
    public static String inFull(Outcome outcome) {
        Usage usage = outcome.usage();
        return List.of(outcome, outcome.isolation(), usage, usage.wallTime(), usage.cpuTime(), usage.peakMemory())
                .toString();
    }

    /** Returns how many threads got the name. Any failure but a taken name ends this JVM. */
    private long race(String name, int threads, Command command) throws Exception {
        SandboxPolicy shared = policy.build();
        List<Boolean> won = atOnce(threads, () -> {
            try {
                return kept.add(launcher.start(name, shared, command));
            } catch (NameInUseException lost) {
                return false;
            }
        });
        return Collections.frequency(won, true);
    }

    static <T> List<T> atOnce(int threads, Callable<T> task) throws Exception {
        CyclicBarrier start = new CyclicBarrier(threads);
        Callable<T> together = () -> {
            start.await();
            return task.call();
        };
        ExecutorService executor = Executors.newFixedThreadPool(threads);
        try {
            List<T> results = new ArrayList<>();
            for (Future<T> result : executor.invokeAll(Collections.nCopies(threads, together))) {
                results.add(result.get());
            }
            return results;
        } finally {
            executor.shutdownNow();
        }
    }

    private <T extends Closeable> T keep(T resource) {
        kept.add(resource);
        return resource;
    }

    /** The script has no pipe to this JVM, so that it does not notice when this JVM ends. */
    private static Command script(String text) {
        Redirect none = Redirect.discard();
        return Command.builder("sh", "-c", text)
                .stdin(none)
                .stdout(none)
                .stderr(none)
                .build();
    }
}
