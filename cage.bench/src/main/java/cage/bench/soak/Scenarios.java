package cage.bench.soak;

import cage.api.Command;
import cage.api.Limit;
import cage.api.NameInUseException;
import cage.api.Outcome;
import cage.api.RunResult;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.bench.support.Action;
import cage.bench.support.Processes;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** The ways in which the soak uses a launcher. Each launches once, and throws if the outcome is wrong. */
final class Scenarios implements Closeable {
    private static final SandboxPolicy UNTIED = SandboxPolicy.defaults();
    private static final SandboxPolicy TIED =
            SandboxPolicy.builder().stopWithCaller(true).build();
    private static final Command SLEEP = Command.of("sleep", "3600");
    private static final int SIGTERM = 15;

    static final String[] TREE = {"sh", "-c", "setsid sleep 3600 & sleep 3600 & exec sleep 3600"};

    private final SandboxLauncher launcher;
    private final SandboxPool pool;
    private final SandboxProcess open;
    private final String prefix = "soak-" + ProcessHandle.current().pid() + "-";
    private final AtomicInteger holders = new AtomicInteger();

    Scenarios(SandboxLauncher launcher) throws IOException {
        this.launcher = launcher;
        pool = launcher.prepare(UNTIED, 4);
        open = launcher.open(TIED);
    }

    List<Map.Entry<String, Action>> all() throws IOException, InterruptedException {
        Map<String, Action> all = thatEndInTime();
        all.put("abandon tied", () -> launcher.start(TIED, Command.of(TREE)));
        all.putAll(new FilteredScenarios(launcher).all());
        all.putAll(new WorkspaceScenarios(launcher).all());
        all.putAll(ImageScenarios.all(launcher));
        return List.copyOf(all.entrySet());
    }

    /** Those that ask a ceiling for nothing, and whose sandboxes end without the garbage collector. */
    Map<String, Action> thatEndInTime() {
        Map<String, Action> all = new LinkedHashMap<>();
        all.put("run", () -> echo(command -> launcher.run(UNTIED, command)));
        all.put("pool", () -> echo(pool::run));
        all.put("exec", () -> echo(open::run));
        all.put("pipes", this::pipes);
        all.put("timed wait", this::timedWait);
        all.put("timeout", this::timeout);
        all.put("terminate", this::terminate);
        all.put("kill", () -> kill(launcher.start(ownName(), TIED, Command.of(TREE))));
        all.put("kill from a pool", () -> kill(pool.start(ownName(), Command.of(TREE))));
        all.put("kill a further command", () -> kill(open.exec(SLEEP)));
        all.put("kill near the exit", this::killNearTheExit);
        all.put("kill by name", this::killByName);
        all.put("contested name", this::contestedName);
        all.put("interrupt", this::interrupt);
        all.put("abandon untied", () -> launcher.start(UNTIED, Command.of("echo", "unread")));
        all.put("detach", () -> launcher.start(TIED, Command.of(Processes.TRUE)).detach());
        all.put("await a detached one", this::awaitDetached);
        return all;
    }

    /** Sleeps for up to the given time, and more often for a short one. */
    static void pause(int mostMillis) {
        double share = ThreadLocalRandom.current().nextDouble();
        LockSupport.parkNanos((long) (share * share * mostMillis * 1e6));
    }

    @Override
    public void close() {
        pool.close();
        open.close();
    }

    private interface Runner {
        RunResult run(Command command) throws Exception;
    }

    /** An answer that belongs to another launch shows as a wrong text or code. */
    private static void echo(Runner runner) throws Exception {
        String text = Long.toString(ThreadLocalRandom.current().nextLong(Long.MAX_VALUE));
        int code = ThreadLocalRandom.current().nextInt(256);
        RunResult result = runner.run(Command.of("sh", "-c", "echo " + text + "; exit " + code));
        Findings.expect(result.outcome().exitCode().equals(OptionalInt.of(code)), result.outcome());
        Findings.expect(result.stdoutText().equals(text + "\n"), result.stdoutText());
    }

    private void pipes() throws Exception {
        byte[] sent = new byte[ThreadLocalRandom.current().nextInt(4096)];
        ThreadLocalRandom.current().nextBytes(sent);
        try (SandboxProcess cat = launcher.start(ownName(), UNTIED, Command.of("cat"))) {
            try (OutputStream in = cat.getOutputStream()) {
                in.write(sent);
            }
            Findings.expect(cat.await().succeeded(), cat.outcome());
            Findings.expect(Arrays.equals(cat.getInputStream().readAllBytes(), sent), "other bytes");
        }
    }

    private void timedWait() throws Exception {
        try (SandboxProcess sleep = launcher.start(ownName(), UNTIED, SLEEP)) {
            Findings.expect(sleep.await(Duration.ofMillis(2)).isEmpty(), sleep.outcome());
        }
    }

    private void timeout() throws Exception {
        Duration limit = Duration.ofMillis(ThreadLocalRandom.current().nextInt(1, 20));
        Outcome outcome = launcher.run(
                        ownName(), UNTIED.toBuilder().timeout(limit).build(), Command.of(TREE))
                .outcome();
        Findings.expect(outcome.limit().equals(Optional.of(Limit.TIMEOUT)), outcome);
    }

    private void terminate() throws Exception {
        try (SandboxProcess sleep = launcher.start(ownName(), UNTIED, SLEEP)) {
            pause(5);
            sleep.terminate();
            Findings.expect(sleep.await().signal().equals(OptionalInt.of(SIGTERM)), sleep.outcome());
        }
    }

    private static void kill(SandboxProcess sandbox) throws Exception {
        try (sandbox) {
            pause(10);
            sandbox.kill();
            Findings.expect(sandbox.await().killed(), sandbox.outcome());
            Findings.expect(sandbox.getInputStream().read() < 0, "output"); // a survivor would hold the pipe open
        }
    }

    private void killNearTheExit() throws Exception {
        try (SandboxProcess sandbox = launcher.start(ownName(), UNTIED, Command.of("sh", "-c", "exit 7"))) {
            pause(3);
            sandbox.kill();
            Outcome outcome = sandbox.await();
            Findings.expect(outcome.exitValue() == (outcome.killed() ? 137 : 7), outcome);
        }
    }

    private void killByName() throws Exception {
        try (SandboxProcess sandbox = launcher.start(ownName(), UNTIED, Command.of(TREE))) {
            pause(5);
            launcher.directory().kill(ownName());
            Findings.expect(sandbox.await().exitValue() == 137, sandbox.outcome());
        }
    }

    /** The wait begins before, at or after the end, and an earlier sandbox of this name had another code. */
    private void awaitDetached() throws Exception {
        int code = ThreadLocalRandom.current().nextInt(256);
        launcher.start(ownName(), UNTIED, Command.of("sh", "-c", "sleep 0.005; exit " + code))
                .detach();
        pause(20);
        Outcome outcome = launcher.directory().await(ownName());
        Findings.expect(outcome.exitCode().equals(OptionalInt.of(code)), outcome + " for " + code);
    }

    private void contestedName() throws Exception {
        try (SandboxProcess winner = launcher.start(prefix + "contested", UNTIED, SLEEP)) {
            int together = holders.incrementAndGet();
            pause(20);
            holders.decrementAndGet();
            Findings.expect(together == 1, together + " holders of one name");
        } catch (NameInUseException e) {
            // Another thread won.
        }
    }

    private void interrupt() throws Exception {
        Thread victim = Thread.currentThread();
        Runnable interrupter = () -> {
            pause(20);
            victim.interrupt();
        };
        CompletableFuture<Void> sent = CompletableFuture.runAsync(interrupter, task -> new Thread(task).start());
        try {
            Findings.expect(false, launcher.run(ownName(), UNTIED, Command.of(TREE)));
        } catch (InterruptedException e) {
            // As it should be. The thread's next launch shows that the name is free.
        } finally {
            sent.join();
            Thread.interrupted();
        }
    }

    /** Each thread uses one name again and again, so it must be free as soon as a wait has returned. */
    private String ownName() {
        return prefix + Thread.currentThread().getName();
    }
}
