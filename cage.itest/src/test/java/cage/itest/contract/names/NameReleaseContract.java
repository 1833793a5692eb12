package cage.itest.contract.names;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.CommandNotFoundException;
import cage.api.NameInUseException;
import cage.api.NoSuchSandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.control.Pids;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Probes;
import cage.itest.harness.TimeLimit;
import java.time.Duration;
import java.util.List;
import org.junit.Test;

/** A name is free the moment that anything reports the end of its sandbox. */
public class NameReleaseContract extends ControlBase {
    private static final int ROUNDS = 10;

    /** Many processes make the kernel's teardown long enough to be caught in the middle. */
    private static final Command CROWD = sh("for i in $(seq 12); do setsid sleep 300 & done; echo ready; read line")
            .build();

    private interface Ending {
        void end(SandboxProcess sandbox) throws Exception;
    }

    @Test
    public void afterAWaitForTheCommandsExit() throws Exception {
        assertFreeAfter(sandbox -> {
            sandbox.getOutputStream().close();
            sandbox.await();
        });
    }

    @Test
    public void afterTheExitFutureOfAKill() throws Exception {
        assertFreeAfter(sandbox -> sandbox.destroyForcibly().onExit().get());
    }

    @Test
    public void afterClose() throws Exception {
        assertFreeAfter(SandboxProcess::close);
    }

    @Test
    public void afterAKillByName() throws Exception {
        assertFreeAfter(sandbox -> directory().kill(sandbox.name()));
    }

    @Test
    public void afterAWaitForASupervisorThatSomeoneElseKilled() throws Exception {
        assertFreeAfter(sandbox -> {
            ProcessHandle.of(sandbox.pid()).orElseThrow().destroyForcibly();
            assertThat(sandbox.await().killed()).isTrue();
        });
    }

    @Test
    public void afterRunAndAfterAFailedStart() throws Exception {
        String name = uniqueName();
        SandboxPolicy broken = SandboxPolicy.builder().directory("/gone").build();
        for (int round = 0; round < 5 * ROUNDS; round++) {
            assertThat(launcher.run(name, DEFAULTS, TRUE).outcome().succeeded()).isTrue();
            assertThatThrownBy(() -> launcher.start(name, DEFAULTS, Command.of("no-such-program")))
                    .isInstanceOf(CommandNotFoundException.class);
            assertThatThrownBy(() -> launcher.start(name, broken, TRUE)).hasMessageContaining("/gone");
        }
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses pidNamespace(false)")
    public void withoutAPidNamespaceToo() throws Exception {
        String name = uniqueName();
        SandboxPolicy policy = SandboxPolicy.builder().pidNamespace(false).build();
        for (int round = 0; round < 3 * ROUNDS; round++) {
            SandboxProcess sandbox = closing(launcher.start(name, policy, IDLE));
            assertThatThrownBy(() -> idle(name)).isInstanceOf(NameInUseException.class);
            switch (round % 3) {
                case 0 -> sandbox.close();
                case 1 -> sandbox.stop(Duration.ofSeconds(10));
                default -> directory().kill(name);
            }
            assertThat(Pids.isRunning(sandbox.pid())).as("round %d", round).isFalse();
        }
    }

    @Test
    public void aSandboxThatEndedUnobservedLooksDead() throws Exception {
        SandboxProcess sandbox =
                closing(launcher.start(DEFAULTS, sh("read line; echo unread").build()));
        assertThat(listed(sandbox.name())).hasSize(1);

        sandbox.getOutputStream().close();

        eventually(() -> assertThat(Pids.isRunning(sandbox.pid())).isFalse());
        assertLooksDead(sandbox.name());
    }

    @Test
    public void aClientThatStaysConnectedDoesNotKeepTheName() throws Exception {
        String name = uniqueName();
        SandboxProcess sandbox = idle(name);
        ready(spawn(NameSockets.probe("silent", NameSockets.address(name), "2")));
        ready(spawn(NameSockets.probe("silent", NameSockets.infoAddress(name), "2")));

        sandbox.close();

        assertLooksDead(name);
        idle(name);
    }

    @Test
    @TimeLimit(seconds = 180)
    public void aForkOfTheJvmThatNeverExecutesKeepsNoNameAndDelaysNobody() throws Exception {
        String library = Probes.compile("raw-clone", "-shared", "-fPIC").toString();
        String reused = uniqueName();
        String bystander = uniqueName();

        Process caller = spawn(ChildJvm.of(ForkingCaller.class, library, reused, bystander));

        assertThat(caller.inputReader().readLine()).isEqualTo(ForkingCaller.FORK_COUNT + " forks are alive");
        for (String name : List.of(reused, bystander)) {
            assertLooksDead(name);
            idle(name);
        }
    }

    private void assertFreeAfter(Ending ending) throws Exception {
        String name = uniqueName();
        for (int round = 0; round < ROUNDS; round++) {
            SandboxProcess sandbox = ready(launcher.start(name, DEFAULTS, CROWD));
            List<Long> programs = Pids.below(sandbox.pid());
            assertThat(programs).hasSize(13);

            ending.end(sandbox);

            assertThat(programs).noneMatch(Pids::isRunning);
            assertThat(NameSockets.bound(name)).isEmpty();
        }
        assertLooksDead(name);
    }

    private void assertLooksDead(String name) throws Exception {
        assertThat(listed(name)).isEmpty();
        assertThatThrownBy(() -> directory().inspect(name)).isInstanceOf(NoSuchSandboxException.class);
        assertThat(NameSockets.peer(NameSockets.address(name))).isEqualTo("refused");
        assertThat(NameSockets.peer(NameSockets.infoAddress(name))).isEqualTo("refused");
    }
}
