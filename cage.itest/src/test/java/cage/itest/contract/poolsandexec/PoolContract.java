package cage.itest.contract.poolsandexec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import cage.api.Command;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.control.Pids;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import java.util.List;
import java.util.Set;
import org.junit.Test;

/** Sandboxes that are set up ahead: how they wait, are used and end. */
public class PoolContract extends ControlBase {
    /** Shows that the command has a sandbox: by its pid, or by its host name where pids are the host's. */
    private static final String PLACE = Run.isLandlock() ? "uname -n" : "echo $$";

    private static final String IN_A_SANDBOX = Run.isLandlock() ? "sandbox\n" : "2\n";

    @Test
    public void aLaunchUsesASandboxThatWaitedAndThePoolRefills() throws Exception {
        SandboxPool pool = prepare(3);
        Set<Long> waiting = ours();
        assertThat(waiting).hasSize(3);
        assertThat(pool.waiting()).isEqualTo(3);

        SandboxProcess sandbox = closing(pool.start(IDLE));

        assertThat(waiting).contains(sandbox.pid());
        assertThat(pool.misses()).isZero();
        awaitFull(pool, 3);
        assertThat(ours()).hasSize(4);
    }

    @Test
    public void waitingSandboxesAreNotListed() throws Exception {
        SandboxPool pool = prepare(2);
        Set<Long> waiting = ours();
        assertThat(directory().list())
                .noneMatch(info -> waiting.contains(info.pid().orElse(0)));

        String name = uniqueName();
        SandboxProcess sandbox = closing(pool.start(name, IDLE));

        assertThat(directory().list())
                .filteredOn(info -> waiting.contains(info.pid().orElse(0)))
                .extracting(SandboxInfo::name, SandboxInfo::command)
                .containsExactly(tuple(name, IDLE.arguments()));
        directory().kill(name);
        assertThat(endOf(sandbox).killed()).isTrue();
    }

    @Test
    public void nothingPassesFromOneJobToTheNext() throws Exception {
        SandboxPool pool = prepare(1);
        Command job = sh("""
                %s
                for folder in /tmp /var/tmp /dev/shm ~; do ls -A $folder; touch $folder/left; done
                tail -n +2 /proc/sysvipc/shm; ipcmk -M 4096 > /dev/null
                sleep 300 &
                """.formatted(PLACE)).build();

        for (int i = 0; i < 4; i++) {
            awaitFull(pool, 1);
            Set<Long> waiting = ours();
            assertThat(pool.run(job).stdoutText()).isEqualTo(IN_A_SANDBOX);
            eventually(() -> assertThat(waiting).noneMatch(Pids::isRunning));
        }
        assertThat(pool.misses()).isZero();
    }

    @Test
    @NeedsNamespaces("Landlock isolation makes no namespace")
    public void sandboxesOfOnePoolShareNoNamespace() throws Exception {
        SandboxPool pool = prepare(2);
        Command show = sh("cd /proc/self/ns; echo $(readlink user pid mnt ipc uts cgroup net); sleep 300")
                .build();

        String[] first = closing(pool.start(show)).inputReader().readLine().split(" ");
        String[] second = closing(pool.start(show)).inputReader().readLine().split(" ");

        assertThat(first).hasSize(7).doesNotContain(second);
    }

    @Test
    public void anEmptyPoolLaunchesAllTheSame() throws Exception {
        SandboxPool pool = prepare(1);

        eventually(() -> {
            assertThat(atOnce(8, () -> pool.run(sh(PLACE).build()).stdoutText()))
                    .containsOnly(IN_A_SANDBOX);
            assertThat(pool.misses()).isPositive();
        });

        awaitFull(pool, 1);
        eventually(() -> assertThat(ours()).hasSize(1));
    }

    @Test
    public void aSandboxThatDiedWhileItWaitedIsPassedOver() throws Exception {
        SandboxPool pool = prepare(2);
        Set<Long> waiting = ours();
        Pids.signal("KILL", waiting.stream().mapToLong(Long::longValue).toArray());
        eventually(() -> assertThat(waiting).noneMatch(Pids::isRunning));

        assertThat(pool.run(sh("echo ran").build()).stdoutText()).isEqualTo("ran\n");
    }

    @Test
    public void closeEndsTheSandboxesThatWaitAndNoOthers() throws Exception {
        SandboxPool pool = prepare(3);
        SandboxProcess running = closing(pool.start(IDLE));

        pool.close();

        assertThat(ours()).containsExactly(running.pid());
        assertThat(pool.waiting()).isZero();
        assertThatIllegalStateException().isThrownBy(() -> pool.start(TRUE));
        assertThatIllegalStateException().isThrownBy(() -> pool.run(TRUE));
        assertThat(running.run(TRUE).outcome().succeeded()).isTrue();
        assertThat(ours()).containsExactly(running.pid());
    }

    @Test
    public void withTheJvmEndTheSandboxesThatWaitAndTheTiedOnes() throws Exception {
        Caller caller = otherJvm();
        caller.ask("set", "rw", scratch.toString());
        caller.ask("prepare", "2");
        long untied = pidIn(caller.ask("start-pooled", nameKilledAfterwards(), "sleep 300"));
        caller.ask("tie");
        pidIn(caller.ask("start-pooled", nameKilledAfterwards(), "sleep 300"));
        eventually(() -> assertThat(ours()).hasSize(6));

        kill(caller);

        eventually(() -> assertThat(ours()).containsExactly(untied));
    }

    @Test
    public void anOpenPoolDoesNotKeepItsJvmFromExiting() throws Exception {
        Caller caller = otherJvm();
        caller.ask("set", "rw", scratch.toString());
        caller.ask("prepare", "2");
        assertThat(ours()).hasSize(2);

        assertThat(caller.exit()).isZero();

        eventually(() -> assertThat(ours()).isEmpty());
    }

    @Test
    public void whatCannotBePreparedIsRefusedAndLeavesNothing() throws Exception {
        SandboxPolicy missing =
                sharingScratch().readOnly(scratch.resolveSibling("gone")).build();
        SandboxPolicy noInit = SandboxPolicy.builder().pidNamespace(false).build();

        assertThatThrownBy(() -> launcher.prepare(missing, 2))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining("gone");
        assertThatThrownBy(() -> launcher.prepare(noInit, 2))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining(Run.isLandlock() ? "landlock isolation cannot enforce" : "PID namespace");
        for (int size : List.of(-1, 0, 1025)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> launcher.prepare(DEFAULTS, size))
                    .withMessageContaining(Integer.toString(size));
        }
        assertThat(ours()).isEmpty();
    }

    /** Where it is mounted, the scratch folder marks the sandboxes of this test. */
    private SandboxPool prepare(int size) throws SandboxException {
        return closing(
                launcher.prepare(Run.isLandlock() ? DEFAULTS : withScratch().build(), size));
    }

    private Set<Long> ours() {
        return Pids.initsWith(scratch);
    }

    private static void awaitFull(SandboxPool pool, int size) throws InterruptedException {
        eventually(() -> assertThat(pool.waiting()).isEqualTo(size));
    }
}
