package cage.itest.contract.processmodel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Limit;
import cage.api.Outcome;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.model.ModelBase;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.Test;

/** Waiting for a sandbox, and what a wait returns. */
public class WaitContract extends ModelBase {
    private static final Duration MOMENT = Duration.ofMillis(20);

    @Test
    public void aTimedWaitKillsNothing() throws Exception {
        SandboxProcess process = start(DEFAULTS, sh("read line; exit 5"));

        assertThat(process.await(MOMENT)).isEmpty();
        assertThat(process.await(Duration.ZERO)).isEmpty();
        assertThat(process.awaitUntil(Instant.now().plus(MOMENT))).isEmpty();
        assertThat(process.awaitUntil(Instant.EPOCH)).isEmpty();
        assertThat(process.waitFor(20, TimeUnit.MILLISECONDS)).isFalse();
        assertThat(process.outcome()).isEmpty();
        assertThatThrownBy(process::exitValue).isInstanceOf(IllegalThreadStateException.class);

        process.getOutputStream().close();
        assertThat(process.await(Duration.ofSeconds(Long.MAX_VALUE))
                        .orElseThrow()
                        .exitCode())
                .hasValue(5);
    }

    @Test
    public void everyWaitOnEveryThreadReturnsTheSameOutcome() throws Exception {
        SandboxProcess process = start(DEFAULTS, sh("read line; exit 5"));
        List<Future<Outcome>> waits =
                Stream.generate(() -> aside(process::await)).limit(8).toList();
        CompletableFuture<Process> exit = process.onExit();
        process.onExit().cancel(true);

        process.getOutputStream().close();

        Outcome outcome = process.await();
        assertThat(outcome.exitCode()).hasValue(5);
        for (Future<Outcome> wait : waits) {
            assertThat(wait.get()).isEqualTo(outcome);
        }
        assertThat(exit.get()).isSameAs(process);
        process.close();
        assertThat(process.await(Duration.ZERO)).contains(outcome);
        assertThat(process.awaitUntil(Instant.EPOCH)).contains(outcome);
        assertThat(process.onExit().get().exitValue()).isEqualTo(5);
    }

    @Test
    public void aCallbackThatBlocksDelaysNoOtherSandbox() throws Exception {
        CompletableFuture<Void> entered = new CompletableFuture<>();
        CompletableFuture<Void> released = new CompletableFuture<>();
        closing(() -> released.complete(null));
        SandboxProcess process = start(DEFAULTS, sh("read line"));
        CompletableFuture<Void> callback = process.onExit().thenRun(() -> {
            entered.complete(null);
            released.join();
        });

        process.kill();
        entered.get();

        assertThat(output(DEFAULTS, "echo ran")).isEqualTo("ran");
        assertThat(callback).isNotDone();
    }

    @Test
    public void anInterruptEndsAWaitAndKillsNothing() throws Exception {
        SandboxProcess process = start(DEFAULTS, sh("read line; exit 5"));
        List<Callable<?>> waits = List.of(process::await, process::waitFor, () -> process.await(Duration.ofDays(1)));

        for (Callable<?> wait : waits) {
            FutureTask<?> task = new FutureTask<>(wait);
            Thread thread = new Thread(task);
            thread.start();
            eventually(() -> assertThat(thread.getState()).isIn(Thread.State.WAITING, Thread.State.TIMED_WAITING));
            thread.interrupt();
            assertThatThrownBy(task::get).hasCauseInstanceOf(InterruptedException.class);
        }

        process.getOutputStream().close();
        assertThat(process.waitFor()).isEqualTo(5);
    }

    @Test
    public void startAndCloseIgnoreAnInterruptAndKeepIt() throws Exception {
        Thread.currentThread().interrupt();
        SandboxProcess process = start(DEFAULTS, sh("sleep 99"));
        process.close();

        assertThat(Thread.interrupted()).isTrue();
        assertThat(process.outcome().orElseThrow().killed()).isTrue();
        assertThat(output(DEFAULTS, "echo ran")).isEqualTo("ran");
    }

    @Test
    public void theOutcomeTellsApartFourEndsThatAShellCalls137() throws Exception {
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            SandboxPolicy timed = policy.toBuilder()
                    .timeout(Duration.ofSeconds(1))
                    .grace(MOMENT)
                    .build();
            List<SandboxProcess> processes = List.of(
                    start(policy, sh("exit 137")),
                    start(policy, sh("kill -9 $$")),
                    start(policy, sh("read line")).destroyForcibly(),
                    start(timed, sh("trap '' TERM; read line")));

            for (SandboxProcess process : processes) {
                assertThat(process.waitFor()).isEqualTo(137);
            }
            assertThat(processes.subList(0, 3))
                    .extracting(process -> process.outcome().orElseThrow().toString())
                    .containsExactly("exit 137", "signal 9", "signal 9 (killed)");
            assertThat(processes.get(3).await().limit()).contains(Limit.TIMEOUT);
            assertThat(processes.get(3).await().killed()).isFalse();
        }
    }

    @Test
    public void theExitValueIsNotZeroAfterATimeoutThatTheCommandTrapped() throws Exception {
        SandboxPolicy policy =
                SandboxPolicy.builder().timeout(Duration.ofSeconds(1)).build();
        SandboxProcess process = startUp(policy, "trap 'exit 0' TERM; echo up; sleep 99 & wait");

        assertThat(process.waitFor()).isEqualTo(143);
        assertThat(process.exitValue()).isEqualTo(143);
        assertThat(process.await().exitCode()).hasValue(0);
    }

    @Test
    public void theExitValueOfASignalIs128PlusItsNumber() throws Exception {
        Outcome outcome = run(DEFAULTS, "kill -USR1 $$").outcome();

        assertThat(outcome.signal()).hasValue(10);
        assertThat(outcome.exitCode()).isEmpty();
        assertThat(outcome.exitValue()).isEqualTo(138);
        assertThat(run(DEFAULTS, "exit 255").outcome().exitValue()).isEqualTo(255);
    }
}
