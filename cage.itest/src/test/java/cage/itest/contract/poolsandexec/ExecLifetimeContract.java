package cage.itest.contract.poolsandexec;

import static cage.itest.harness.TakesTurns.Commons.DESCRIPTORS;
import static cage.itest.harness.TakesTurns.Commons.SHARED_MEMORY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.control.Pids;
import cage.itest.harness.Run;
import cage.itest.harness.TakesTurns;
import cage.itest.model.BlockedRead;
import cage.itest.model.Caller;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.Before;
import org.junit.Test;

/** The handle of a further command concerns its session alone. */
public class ExecLifetimeContract extends ControlBase {
    private static final Command PARENT_AND_CHILD =
            sh("sleep 300 & echo ready; wait").build();

    private SandboxProcess sandbox;
    private SandboxProcess sibling;

    @Before
    public void startWithASibling() throws Exception {
        sandbox = idle(uniqueName());
        sibling = closing(sandbox.exec(IDLE));
    }

    @Test
    public void terminateReachesItsGroup() throws Exception {
        SandboxProcess further = ready(sandbox.exec(PARENT_AND_CHILD));
        List<Long> group = groupOf(further);

        further.terminate();

        assertThat(endOf(further).signal()).hasValue(SIGTERM);
        assertThat(endOf(further).killed()).isFalse();
        assertOnlyTheseEnd(group);
    }

    @Test
    public void stopEndsThoseOfItsGroupThatIgnoreTheSigterm() throws Exception {
        SandboxProcess further = ready(sandbox.exec(
                sh("(trap '' TERM; echo ready; exec sleep 300); true").build()));
        List<Long> group = groupOf(further);

        assertThat(further.stop(Duration.ofMinutes(1)).signal()).hasValue(SIGTERM);

        assertOnlyTheseEnd(group);
    }

    @Test
    public void killEndsItsGroupEvenWhileStopped() throws Exception {
        SandboxProcess further = ready(directory().exec(sandbox.name(), PARENT_AND_CHILD));
        List<Long> group = groupOf(further);
        Pids.signal("STOP", -further.pid());

        further.kill();

        assertThat(endOf(further).signal()).hasValue(SIGKILL);
        assertThat(endOf(further).killed()).isTrue();
        assertOnlyTheseEnd(group);
    }

    @Test
    public void closeEndsItsGroup() throws Exception {
        SandboxProcess further = ready(sandbox.exec(PARENT_AND_CHILD));
        List<Long> group = groupOf(further);

        further.close();

        assertThat(Pids.isRunning(further.pid())).isFalse();
        assertOnlyTheseEnd(group);
    }

    @Test
    public void itsOutcomeIsItsOwn() throws Exception {
        Outcome exited = sandbox.run(sh("exit 137").build()).outcome();
        Outcome signalled = sandbox.run(sh("kill -9 $$").build()).outcome();

        assertThat(exited.exitCode()).hasValue(137);
        assertThat(signalled.signal()).hasValue(SIGKILL);
        assertThat(signalled.killed()).isFalse();
        assertOnlyTheseEnd(List.of());
    }

    @Test
    public void itsWaitEndsWithItAndItsBackgroundWorkStays() throws Exception {
        RunResult result = sandbox.run(sh("sleep 300 & echo $!").build());

        String background = result.stdoutText().strip();
        assertThat(result.outcome().succeeded()).isTrue();
        Command nameLater = sh("sleep 0.1; cat /proc/" + background + "/comm").build();
        eventually(() -> assertThat(sandbox.run(nameLater).stdoutText()).isEqualTo("sleep\n"));
    }

    @Test
    public void itsTimeoutEndsEveryGroupOfItsSessionAndItsStreams() throws Exception {
        assumeProgram("timeout");
        // The program timeout makes a group of its own, and the last sleep a session.
        SandboxProcess further =
                ready(sandbox.exec(sh("setsid sleep 301 & timeout 300 sh -c 'echo ready; exec sleep 302'; true")
                        .timeout(Run.scaled(Duration.ofSeconds(1)))
                        .build()));

        assertThat(further.getInputStream().readAllBytes()).isEmpty();

        assertThat(endOf(further).limit()).hasValue(Limit.TIMEOUT);
        assertThat(sandbox.run(sh("cat /proc/[0-9]*/cmdline").build()).stdoutText())
                .contains("sleep\000301")
                .doesNotContain("sleep\000302", "timeout");
    }

    @Test
    public void itsBackgroundWorkGoesOnWritingAfterItsHandleIsClosed() throws Exception {
        SandboxProcess further = sandbox.exec(sh("(until [ -e /tmp/closed ]; do sleep 0.01; done; set -e;"
                        + " head -c 1000000 /dev/zero; echo log >&2; touch /tmp/alive) &")
                .build());
        assertThat(endOf(further).succeeded()).isTrue();

        further.close();

        sandbox.run(Command.of("touch", "/tmp/closed"));
        eventually(() -> assertThat(sandbox.run(Command.of("test", "-e", "/tmp/alive"))
                        .outcome()
                        .succeeded())
                .isTrue());
    }

    @Test
    public void closeEndsTheReadsThatItsBackgroundWorkKeepsWaiting() throws Exception {
        SandboxProcess further = sandbox.exec(sh("(until [ -e /tmp/closed ]; do sleep 0.01; done; set -e;"
                        + " echo log; echo log >&2; exec sleep 303) &")
                .build());
        assertThat(endOf(further).succeeded()).isTrue();
        List<Future<Integer>> reads =
                List.of(BlockedRead.of(further.getInputStream()), BlockedRead.of(further.getErrorStream()));

        further.close();

        for (Future<Integer> read : reads) {
            eventually(() -> assertThat(read).isDone());
            assertThatThrownBy(read::get)
                    .cause()
                    .isInstanceOf(IOException.class)
                    .hasMessage("Stream closed");
        }
        sandbox.run(Command.of("touch", "/tmp/closed"));
        eventually(() -> assertThat(
                        sandbox.run(sh("cat /proc/[0-9]*/cmdline").build()).stdoutText())
                .contains("sleep\000303"));
    }

    @Test
    @TakesTurns(DESCRIPTORS)
    public void backgroundWorkThatHoldsItsOutputTakesNoLaterCommandsPlace() throws Exception {
        for (int i = 0; i < 300; i++) {
            assertThat(sandbox.run(sh("sleep 300 &").build()).outcome().succeeded())
                    .isTrue();
        }
    }

    @Test
    public void itsEndFreesAWriterWhoseBytesBackgroundWorkWouldNeverRead() throws Exception {
        SandboxProcess further =
                ready(sandbox.exec(sh("exec 3<&0; setsid sh -c 'echo ready; exec sleep 300' <&3 & sleep 300")
                        .build()));
        FutureTask<Void> writer = new FutureTask<>(() -> {
            further.getOutputStream().write(new byte[4 << 20]);
            return null;
        });
        new Thread(writer).start();

        further.kill();

        eventually(() -> assertThat(writer).isDone());
        assertThatThrownBy(writer::get).hasCauseInstanceOf(IOException.class);
    }

    @Test
    public void itGetsSigpipeWhenItsReaderLeavesFirst() throws Exception {
        SandboxProcess further = closing(sandbox.exec(Command.of("yes")));

        further.getInputStream().close();

        assertThat(endOf(further).signal()).hasValue(13);
    }

    @Test
    public void itIsKilledWithTheJvmThatStartedIt() throws Exception {
        Caller caller = otherJvm();
        long pid = pidIn(caller.ask("exec", sandbox.name(), "sleep 300 & wait"));
        eventually(() -> assertThat(Pids.below(pid)).hasSize(1));
        List<Long> group = List.of(pid, Pids.below(pid).get(0));

        kill(caller);

        assertOnlyTheseEnd(group);
    }

    @Test
    public void itIsKilledWhenItsHandleIsCollected() throws Exception {
        long pid = sandbox.exec(IDLE).pid();

        eventually(() -> {
            System.gc();
            assertThat(Pids.isRunning(pid)).isFalse();
        });
        assertOnlyTheseEnd(List.of(pid));
    }

    @Test
    public void itsHandleKeepsATiedSandbox() throws Exception {
        SandboxPolicy tied = SandboxPolicy.builder().stopWithCaller(true).build();
        SandboxProcess further = closing(launcher.open(tied).exec(IDLE));
        long control = launcher.open(tied).pid();

        eventually(() -> {
            System.gc();
            assertThat(Pids.isRunning(control)).isFalse();
        });

        assertThat(further.await(Duration.ofMillis(200))).isEmpty();
        directory().kill(further.name());
    }

    @Test
    public void aRunOnAnInterruptedThreadStartsNothing() throws Exception {
        Path out = Files.writeString(scratch.resolve("out"), "kept");
        Command command = TRUE.toBuilder().stdout(Redirect.to(out)).build();

        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> sandbox.run(command)).isInstanceOf(InterruptedException.class);

        assertThat(out).hasContent("kept");
    }

    @Test
    public void itsRelayedOutputSurvivesAKillOfTheSandbox() throws Exception {
        SandboxProcess box =
                closing(launcher.open(SandboxPolicy.builder().maxOutput(MIB).build()));
        // More than its pipe holds, so that the rest is with the init.
        SandboxProcess further = closing(
                box.exec(sh("head -c 100000 /dev/zero; echo up >&2; sleep 300").build()));
        assertThat(further.errorReader().readLine()).isEqualTo("up");

        box.close();

        assertThat(endOf(further).killed()).isTrue();
        assertThat(further.getInputStream().readAllBytes().length).isEqualTo(100_000);
    }

    @Test
    @TakesTurns(SHARED_MEMORY)
    public void itsInputIsNotTheSandboxsMemory() throws Exception {
        SandboxProcess box =
                closing(launcher.open(SandboxPolicy.builder().memory(64 * MIB).build()));

        // The pauses let the meter see the input, unread and read.
        RunResult result = box.run(
                sh("sleep 0.3; wc -c; sleep 0.3").stdin(new byte[100 << 20]).build());

        assertThat(result.stdoutText()).isEqualToIgnoringWhitespace("104857600");
        assertThat(result.outcome().succeeded()).isTrue();
        box.terminate();
        assertThat(endOf(box).limit()).isEmpty();
    }

    @Test
    public void itCannotBeDetached() throws Exception {
        assertThatIllegalStateException().isThrownBy(sibling::detach);

        assertOnlyTheseEnd(List.of());
    }

    @Test
    public void anInterruptedRunKillsItsGroup() throws Exception {
        FutureTask<RunResult> run = new FutureTask<>(() -> sandbox.run(PARENT_AND_CHILD));
        Thread thread = new Thread(run);
        thread.start();
        eventually(() -> assertThat(Pids.below(sandbox.pid())).hasSize(4));

        thread.interrupt();

        assertThatThrownBy(run::get).hasCauseInstanceOf(InterruptedException.class);
        assertOnlyTheseEnd(List.of());
    }

    @Test
    public void itEndsWithTheMainCommandAndNoneCanFollow() throws Exception {
        sandbox.terminate();

        assertThat(endOf(sandbox).signal()).hasValue(SIGTERM);
        assertThat(Pids.isRunning(sibling.pid())).isFalse();
        assertThat(endOf(sibling).signal()).hasValue(SIGKILL);
        assertThatThrownBy(() -> sandbox.exec(TRUE)).isInstanceOf(SandboxException.class);
    }

    @Test
    public void itEndsAsKilledWithItsSandbox() throws Exception {
        directory().kill(sandbox.name());

        assertThat(Pids.isRunning(sibling.pid())).isFalse();
        assertThat(endOf(sibling).killed()).isTrue();
    }

    @Test
    public void anOldHandleDoesNotReachTheNextSandboxOfTheName() throws Exception {
        directory().kill(sandbox.name());
        SandboxProcess successor =
                closing(launcher.open(sandbox.name(), sharingScratch().build()));

        assertThatThrownBy(() -> sandbox.exec(Command.of("touch", "denied"))).isInstanceOf(SandboxException.class);
        sandbox.kill();
        sibling.kill();

        successor.run(Command.of("touch", "control"));
        assertThat(scratch.toFile().list()).containsExactly("control");
    }

    private static List<Long> groupOf(SandboxProcess further) {
        assertThat(Pids.below(further.pid())).hasSize(1);
        return List.of(further.pid(), Pids.below(further.pid()).get(0));
    }

    private void assertOnlyTheseEnd(List<Long> pids) throws Exception {
        eventually(() -> assertThat(pids).noneMatch(Pids::isRunning));
        eventually(() -> assertThat(Pids.below(sandbox.pid())).hasSize(2).contains(sibling.pid()));
        assertThat(sandbox.isAlive()).isTrue();
        assertThat(sibling.isAlive()).isTrue();
    }
}
