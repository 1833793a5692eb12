package cage.itest.contract.names;

import static cage.itest.harness.TakesTurns.Commons.DESCRIPTORS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.NameInUseException;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.control.Pids;
import cage.itest.harness.Run;
import cage.itest.harness.TakesTurns;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.Test;

/** Nothing hangs on a supervisor that is stopped, or on a client that says nothing. */
public class StoppedSupervisorContract extends ControlBase {
    @Test
    public void itIsListedAsUnresponsiveUntilItContinues() throws Exception {
        SandboxProcess sandbox = stoppable(uniqueName());
        stop(sandbox);

        SandboxInfo info = directory().inspect(sandbox.name());
        assertThat(info.state()).isEqualTo(SandboxInfo.State.UNRESPONSIVE);
        assertThat(info.name()).isEqualTo(sandbox.name());

        Pids.signal("CONT", sandbox.pid());
        eventually(() -> assertThat(directory().inspect(sandbox.name()).state()).isEqualTo(SandboxInfo.State.RUNNING));
    }

    @Test
    public void pollingItUntilItsBacklogIsFullHindersNeitherAListingNorAKill() throws Exception {
        SandboxProcess sandbox = stoppable(uniqueName());
        stop(sandbox);
        NameSockets.fillBacklog(NameSockets.infoAddress(sandbox.name()));

        // Had the polls gone to the name socket, they would take the last places in its backlog.
        NameSockets.fillBacklogExcept(NameSockets.address(sandbox.name()), 8);
        for (int poll = 0; poll < 12; poll++) {
            assertThat(listed(sandbox.name())).hasSize(1);
            assertThat(directory().inspect(sandbox.name()).state()).isEqualTo(SandboxInfo.State.UNRESPONSIVE);
        }

        assertThat(statesWithinASecond(sandbox.name())).containsExactly(SandboxInfo.State.UNRESPONSIVE);
        directory().kill(sandbox.name());
        assertThat(endOf(sandbox).killed()).isTrue();
    }

    @Test
    @TakesTurns(DESCRIPTORS)
    public void aHundredOfThemShareOneDeadline() throws Exception {
        String prefix = uniqueName();
        SandboxProcess[] stopped = new SandboxProcess[100];
        for (int i = 0; i < stopped.length; i++) {
            stopped[i] = stoppable(prefix + "-" + i);
        }
        idle(prefix + "-running");
        stop(stopped);

        List<SandboxInfo.State> states = statesWithinASecond(prefix);

        assertThat(states).hasSize(101).endsWith(SandboxInfo.State.RUNNING);
        assertThat(states.subList(0, 100)).containsOnly(SandboxInfo.State.UNRESPONSIVE);
        for (SandboxProcess sandbox : stopped) {
            directory().kill(sandbox.name());
        }
        assertThat(listed(prefix)).hasSize(1);
    }

    @Test
    public void aFullNameSocketIsAnErrorThatSaysSoAndListingStillWorks() throws Exception {
        SandboxProcess sandbox = stoppable(uniqueName());
        stop(sandbox);
        NameSockets.fillBacklog(NameSockets.address(sandbox.name()));

        assertThatThrownBy(() -> directory().kill(sandbox.name()))
                .isInstanceOf(SandboxException.class)
                .hasMessageContainingAll(sandbox.name(), "backlog");
        assertThatThrownBy(() -> idle(sandbox.name())).isInstanceOf(NameInUseException.class);
        assertThat(statesWithinASecond(sandbox.name())).containsExactly(SandboxInfo.State.UNRESPONSIVE);

        Pids.signal("CONT", sandbox.pid());
        eventually(() -> directory().kill(sandbox.name()));
        assertThat(endOf(sandbox).killed()).isTrue();
    }

    @Test
    public void terminateReturnsAndArrivesWhenItContinues() throws Exception {
        SandboxProcess sandbox = stoppable(uniqueName());
        stop(sandbox);

        directory().terminate(sandbox.name());

        Pids.signal("CONT", sandbox.pid());
        assertThat(endOf(sandbox).signal()).hasValue(SIGTERM);
    }

    @Test
    public void execByNameFailsAndItsCommandNeverRuns() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(sharingScratch().build()));
        stop(sandbox);

        assertThatThrownBy(() -> directory().exec(sandbox.name(), Command.of("touch", "refused")))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining(sandbox.name());

        Pids.signal("CONT", sandbox.pid());
        endOf(closing(
                directory().exec(sandbox.name(), sh("sleep 0.1; touch control").build())));
        assertThat(scratch.toFile().list()).containsExactly("control");
    }

    @Test
    public void silentClientsDelayNobody() throws Exception {
        SandboxProcess sandbox = idle(uniqueName());
        ready(spawn(NameSockets.probe("silent", NameSockets.address(sandbox.name()), "500")));
        ready(spawn(NameSockets.probe("silent", NameSockets.infoAddress(sandbox.name()), "500")));

        eventually(() -> assertThat(statesWithinASecond(sandbox.name())).containsExactly(SandboxInfo.State.RUNNING));
        assertThat(sandbox.run(TRUE).outcome().succeeded()).isTrue();
        directory().terminate(sandbox.name());
        assertThat(endOf(sandbox).signal()).hasValue(SIGTERM);
    }

    private SandboxProcess stoppable(String name) throws SandboxException {
        return closing(launcher.start(name, STOPPABLE, IDLE));
    }

    private static void stop(SandboxProcess... sandboxes) throws Exception {
        long[] pids = Stream.of(sandboxes).mapToLong(Process::pid).toArray();
        Pids.signal("STOP", pids);
        eventually(() -> assertThat(LongStream.of(pids)).allMatch(Pids::isStopped));
    }

    /** The second is a deadline of the listing's own. A machine that is busy with other work gets further tries. */
    private List<SandboxInfo.State> statesWithinASecond(String prefix) throws Exception {
        List<SandboxInfo.State> states = new ArrayList<>();
        eventually(() -> {
            long start = System.nanoTime();
            List<SandboxInfo> listed = listed(prefix);
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(Run.scaled(Duration.ofSeconds(1)));
            listed.forEach(info -> states.add(info.state()));
        });
        return states;
    }
}
