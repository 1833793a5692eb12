package cage.itest.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Cage;
import cage.api.Command;
import cage.api.Network;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/**
 * The program of a {@link Caller}. Each line of stdin is a request: a verb, options and a command, separated by tabs.
 * Each answer is a line of stdout.
 */
public final class CallerMain {
    private static final PrintStream OUT = new PrintStream(System.out, true, UTF_8);

    private final List<SandboxProcess> handles = new ArrayList<>();

    private CallerMain() {}

    public static void main(String[] arguments) throws Exception {
        CallerMain caller = new CallerMain();
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        OUT.println("ready");
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            List<String> words = List.of(line.split("\t", -1));
            try {
                OUT.println(caller.answer(words.get(0), words.get(1), words.subList(2, words.size())));
            } catch (SandboxException e) {
                OUT.println(oneLine(e.getClass().getSimpleName() + ": " + e.getMessage()));
            }
        }
    }

    private Object answer(String verb, String options, List<String> words) throws Exception {
        switch (verb) {
            case "start" -> {
                handles.add(Launch.of(options, words).start());
                return newest().pid();
            }
            case "run" -> {
                return Launch.of(options, words).run();
            }
            case "read" -> {
                return newest().inputReader(UTF_8).readLine();
            }
            case "await" -> {
                return newest().await();
            }
            case "kill" -> {
                newest().kill();
                return newest().await();
            }
            case "run-100" -> {
                ExecutorService threads = Executors.newFixedThreadPool(10);
                Set<String> answers = new HashSet<>();
                Callable<String> run = Launch.of(options, words)::run;
                for (Future<String> answer : threads.invokeAll(Collections.nCopies(100, run))) {
                    answers.add(answer.get());
                }
                threads.shutdown();
                return answers;
            }
            case "run-aside" -> aside(Launch.of(options, words)::run);
            case "churn" -> churn(Launch.of(options, words));
            case "diagnose" -> {
                return Cage.launcher().backend().diagnose().checks().stream()
                        .filter(check -> check.name().equals(options))
                        .map(check -> check.ok() + ": " + check.detail())
                        .findFirst()
                        .orElseThrow();
            }
            case "forget" -> {
                handles.clear();
                System.gc();
            }
            case "outlast-signals" -> outlastSignals();
            default -> throw new IllegalArgumentException(verb);
        }
        return "done";
    }

    private SandboxProcess newest() {
        return handles.get(handles.size() - 1);
    }

    /** Launches without a pause, so that whenever this JVM dies some launch is half done. */
    private static void churn(Launch launch) {
        for (int i = 0; i < 3; i++) {
            aside(() -> {
                for (SandboxProcess last = launch.start(); ; ) {
                    SandboxProcess next = launch.start();
                    last.close();
                    last = next;
                }
            });
        }
    }

    /** Keeps the JVM answering after SIGINT. Ignoring the signal instead would be inherited by the helper. */
    private static void outlastSignals() {
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(new FutureTask<>(() -> {
            main.join();
            return null;
        })));
    }

    private static void aside(Callable<?> work) {
        Thread thread = new Thread(() -> {
            try {
                work.call();
            } catch (Exception e) {
                OUT.println(oneLine(e.toString()));
            }
        });
        thread.setDaemon(true);
        thread.start();
    }

    private static String oneLine(String text) {
        return text.strip().replace('\n', '|');
    }

    private record Launch(String namePrefix, SandboxPolicy policy, Command command) {
        static Launch of(String options, List<String> words) {
            SandboxPolicy.Builder policy = SandboxPolicy.builder();
            Command.Builder command = Command.builder(words);
            String namePrefix = "test-";
            for (String option : options.split(" ")) {
                String[] parts = option.split("=");
                switch (parts[0]) {
                    case "" -> {}
                    case "name" -> namePrefix = parts[1];
                    case "tied" -> policy.stopWithCaller(true);
                    case "new-session" -> policy.newSession(true);
                    case "no-pid-namespace" -> policy.pidNamespace(false);
                    case "host-network" -> policy.network(Network.host());
                    case "timeout" -> policy.timeout(Duration.parse(parts[1]));
                    case "ro" -> policy.readOnly(parts[1], parts[parts.length - 1]);
                    case "rw" -> policy.writable(parts[1], parts[parts.length - 1]);
                    case "cow" -> policy.copyOnWrite(parts[1], parts[2]);
                    case "memory" -> policy.memory(Long.parseLong(parts[1]));
                    case "cpus" -> policy.cpus(parts[1]);
                    case "env" -> command.env(parts[1], parts[2]);
                    case "keep-env" -> command.keepEnv(parts[1]);
                    case "directory" -> command.directory(parts[1]);
                    case "inherit" -> command.inheritStreams();
                    case "inherit-output" -> command.stdout(Redirect.inherit()).stderr(Redirect.inherit());
                    case "stdout" -> command.stdout(Redirect.to(parts[1]));
                    case "capture" -> command.captureLimit(Integer.parseInt(parts[1]));
                    case "tail" -> command.captureTail(Integer.parseInt(parts[1]));
                    default -> throw new IllegalArgumentException(option);
                }
            }
            return new Launch(namePrefix, policy.build(), command.build());
        }

        SandboxProcess start() throws SandboxException {
            return Cage.launcher().start(namePrefix + Long.toHexString(new Random().nextLong()), policy, command);
        }

        String run() throws SandboxException, InterruptedException {
            RunResult result = Cage.launcher().run(policy, command);
            String stderr = result.stderrTruncated() ? "(stderr cut)" : result.stderrText();
            String stdout = result.stdoutTruncated() ? "(stdout cut)" : result.stdoutText();
            return oneLine(result.outcome() + ": " + stdout + stderr);
        }
    }
}
