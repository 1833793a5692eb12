package cage.itest.contract.names;

import cage.api.Cage;
import cage.api.Command;
import cage.api.Redirect;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.control.Pids;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * A child JVM whose native code forks without exec, while it ends one sandbox and starts the next under the same name.
 * It prints how many forks are still alive, and then stays until its stdin ends.
 */
public final class ForkingCaller {
    private static final int ROUNDS = 1000;
    private static final int ROUNDS_BETWEEN_FORKS = 20;
    public static final int FORK_COUNT = ROUNDS / ROUNDS_BETWEEN_FORKS + ROUNDS / (5 * ROUNDS_BETWEEN_FORKS);
    private static final SandboxPolicy TIED =
            SandboxPolicy.builder().stopWithCaller(true).build();
    private static final Command IDLE = Command.of("sleep", "300");

    private static final Queue<ProcessHandle> FORKS = new ConcurrentLinkedQueue<>();

    private ForkingCaller() {}

    private static native int rawClone();

    /** The arguments are the library, the name to reuse, and the name of a sandbox that is alive during every fork. */
    public static void main(String[] arguments) throws Exception {
        System.load(arguments[0]);
        SandboxLauncher launcher = Cage.launcher();
        try {
            SandboxProcess bystander = launcher.start(arguments[2], TIED, IDLE);
            for (int round = 0; round < ROUNDS; round++) {
                reuse(launcher, arguments[1], round);
            }
            bystander.close();
            long alive =
                    FORKS.stream().filter(fork -> Pids.isRunning(fork.pid())).count();
            System.out.println(alive + " forks are alive");
            System.in.readAllBytes();
        } finally {
            FORKS.forEach(ProcessHandle::destroyForcibly);
        }
    }

    private static void reuse(SandboxLauncher launcher, String name, int round) throws Exception {
        // This fork falls into some step of the launch, and the later one finds the sandbox running.
        if (round % ROUNDS_BETWEEN_FORKS == 0) {
            long delay = TimeUnit.MICROSECONDS.toNanos(5L * round);
            CompletableFuture<Void> fork = CompletableFuture.runAsync(() -> {
                LockSupport.parkNanos(delay);
                fork();
            });
            launcher.run(
                    name,
                    TIED,
                    Command.builder("cat").stdin(Redirect.text("input")).build());
            fork.get();
        }
        SandboxProcess sandbox = launcher.start(name, TIED, IDLE);
        if (round % (5 * ROUNDS_BETWEEN_FORKS) == 0) {
            fork();
        }
        switch (round % 3) {
            case 0 -> sandbox.close();
            case 1 -> sandbox.destroyForcibly().waitFor();
            default -> launcher.directory().kill(name);
        }
    }

    private static void fork() {
        FORKS.add(ProcessHandle.of(rawClone()).orElseThrow());
    }
}
