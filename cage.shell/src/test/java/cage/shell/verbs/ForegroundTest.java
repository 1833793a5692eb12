package cage.shell.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Outcome;
import cage.api.SandboxException;
import cage.shell.VerbCaller.Signal;
import cage.shell.VerbReply;
import java.io.Closeable;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(20)
class ForegroundTest extends VerbTestBase {
    @Test
    void ctrlCIsLeftToACommandInTheSameGroup() {
        whileRunning(Signal.INTERRUPT);

        assertThat(call("run", "x").status()).isZero();
        assertThat(process.calls).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"--new-session", "--tty"})
    void ctrlCStopsACommandThatItCannotReach(String option) {
        whileRunning(Signal.INTERRUPT);

        assertThat(call("run", option, "x").status()).isEqualTo(143);
        assertThat(process.calls).containsExactly("terminate");
    }

    @Test
    void aRequestToStopIsPassedOn() {
        whileRunning(Signal.STOP);

        assertThat(call("run", "x").status()).isEqualTo(143);
    }

    @ParameterizedTest
    @ValueSource(strings = {"STOP", "INTERRUPT"})
    void aSignalDuringTheLaunchIsNotLost(Signal signal) {
        launch = () -> {
            Thread handler = new Thread(() -> signals.accept(signal));
            handler.start();
            while (handler.isAlive() && handler.getState() != Thread.State.WAITING) {
                Thread.yield();
            }
            return null;
        };

        assertThat(call("run", "x").status()).isEqualTo(143);
        assertThat(process.calls).containsExactly("terminate");
        assertThat(Thread.interrupted()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"STOP", "INTERRUPT"})
    void aSignalEndsTheWaitForATurnInSilence(Signal signal) {
        launch = () -> {
            new Thread(() -> signals.accept(signal)).start();
            while (!Thread.currentThread().isInterrupted()) {
                LockSupport.park();
            }
            throw new SandboxException("interrupted in the queue");
        };

        assertThat(call("run", "--report", "report", "x")).isEqualTo(new VerbReply(130, null));
        assertThat(stderr()).isEmpty();
        assertThat(folder).isEmptyDirectory();
        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void anInterruptStopsTheCommandGracefully() {
        launch = () -> {
            Thread.currentThread().interrupt();
            return null;
        };

        assertThat(call("run", "x").status()).isEqualTo(143);
        assertThat(Thread.interrupted()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"--tty, resize 100x30", "--tty=false, ''"})
    void onlyACommandWithATerminalIsResized(String option, String calls) {
        whileRunning(Signal.RESIZE);

        assertThat(call("run", option, "x").status()).isZero();
        assertThat(String.join(",", process.calls)).isEqualTo(calls);
    }

    /** Sends a signal once the launch is over, and then lets the command exit with 0. */
    private void whileRunning(Signal signal) {
        launch = () -> null;
        caller.put("relay", (Fakes.Answer) arguments -> {
            signals.accept(signal);
            process.end.complete(Outcome.builder().build());
            return (Closeable) () -> {};
        });
    }
}
