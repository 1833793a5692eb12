package cage.itest.contract.names;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Limit;
import cage.api.NoSuchSandboxException;
import cage.api.Outcome;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.control.Operator;
import cage.itest.control.Pids;
import cage.itest.model.Caller;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.junit.Test;

/** Waiting by name for a sandbox that runs. */
public class AwaitContract extends ControlBase {
    @Test
    public void anotherJvmGetsTheOutcomeThatTheHandleGets() throws Exception {
        Caller waiter = jvmOnTheOtherBackend();
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            SandboxProcess exits = start(policy, sh("read line; exit 3"));
            await(waiter, exits.name());
            exits.getOutputStream().close();
            assertThat(waiter.readLine())
                    .isEqualTo(Operator.inFull(endOf(exits)))
                    .contains("exit 3");

            SandboxPolicy quiet = policy.toBuilder().maxOutput(10).build();
            SandboxProcess passes = start(quiet, sh("read line; while :; do echo more; done"));
            await(waiter, passes.name());
            passes.getOutputStream().close();
            assertThat(waiter.readLine()).isEqualTo(Operator.inFull(endOf(passes)));
            assertThat(endOf(passes).limit()).hasValue(Limit.MAX_OUTPUT);

            SandboxProcess killed = closing(launcher.start(policy, IDLE));
            await(waiter, killed.name());
            killed.destroyForcibly();
            Outcome end = endOf(killed);
            assertThat(waiter.readLine()).startsWith("[signal 9 (killed), " + end.isolation());
        }
    }

    @Test
    public void manyWaitersAllHearOfIt() throws Exception {
        String name = startedElsewhere("trap 'exit 7' TERM; sleep 300 & wait");
        eventually(() -> assertThat(directory().inspect(name).processes()).hasValue(2));
        List<Future<Outcome>> waiters = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            waiters.add(aside(() -> directory().await(name)));
        }
        eventually(() -> assertThat(NameSockets.waiters(name)).isEqualTo(100));

        directory().terminate(name);

        Outcome first = waiters.get(0).get();
        assertThat(first.exitCode()).hasValue(7);
        for (Future<Outcome> waiter : waiters) {
            assertThat(waiter.get()).isEqualTo(first);
        }
        assertThat(NameSockets.bound(name)).isEmpty();
    }

    @Test
    public void aWaitThatIsGivenUpKillsNothingAndIsForgotten() throws Exception {
        String name = startedElsewhere("sleep 300");
        FutureTask<Outcome> wait = new FutureTask<>(() -> directory().await(name));
        Thread thread = new Thread(wait);
        thread.start();
        eventually(() -> assertThat(NameSockets.waiters(name)).isOne());

        thread.interrupt();
        assertThatThrownBy(wait::get).hasCauseInstanceOf(InterruptedException.class);
        for (int poll = 0; poll < 50; poll++) {
            assertThat(directory().await(name, Duration.ZERO)).isEmpty();
        }

        eventually(() -> {
            assertThat(directory().await(name, Duration.ofMillis(10))).isEmpty();
            assertThat(NameSockets.waiters(name)).isOne();
        });
    }

    @Test
    public void aStoppedSupervisorHangsNoTimedWaitAndCanStillBeKilled() throws Exception {
        SandboxProcess sandbox = closing(launcher.start(STOPPABLE, IDLE));
        String name = sandbox.name();
        Pids.signal("STOP", sandbox.pid());
        eventually(() -> assertThat(Pids.isStopped(sandbox.pid())).isTrue());
        sandbox.detach();
        killAfterwards(name);
        Future<Outcome> early = aside(() -> directory().await(name));
        eventually(() -> assertThat(NameSockets.waiters(name)).isOne());
        assertThat(directory().await(name, Duration.ofMillis(20))).isEmpty();
        NameSockets.fillBacklog(NameSockets.endAddress(name));

        // Had the polls gone to the name socket, they would take the last places in its backlog.
        NameSockets.fillBacklogExcept(NameSockets.address(name), 8);
        for (int poll = 0; poll < 12; poll++) {
            assertThat(directory().await(name, Duration.ofMillis(2))).isEmpty();
        }
        assertThat(directory().ended()).noneMatch(info -> info.name().equals(name));
        directory().kill(name);

        assertThat(early.get().killed()).isTrue();
        assertThat(directory().await(name).killed()).isTrue();
    }

    @Test
    public void aNameThatNoSandboxHadIsAnError() {
        String name = uniqueName();

        assertThatThrownBy(() -> directory().await(name))
                .isInstanceOf(NoSuchSandboxException.class)
                .hasMessageContaining(name);
        assertThatThrownBy(() -> directory().await("../x")).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    public void aSandboxWithoutTheSocketForWaitersIsOfAnEarlierRelease() throws Exception {
        String name = uniqueName();
        Process imitation = spawn(NameSockets.probe("serve", NameSockets.address(name), NameSockets.infoAddress(name)));
        imitation.getOutputStream().close();
        ready(imitation);

        assertThatThrownBy(() -> directory().await(name))
                .isExactlyInstanceOf(SandboxException.class)
                .hasMessageContainingAll(name, "earlier release");
    }

    private String startedElsewhere(String script) throws Exception {
        String name = nameKilledAfterwards();
        pidIn(otherJvm().ask("start", name, script));
        return name;
    }

    private static void await(Caller waiter, String name) throws Exception {
        waiter.send("await", name);
        eventually(() -> assertThat(NameSockets.waiters(name)).isOne());
    }
}
