package cage.itest.contract.processmodel;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Redirect;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.model.Footprint;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import org.junit.Test;

/** Which processes make a sandbox, and how long they live. */
public class ProcessTreeContract extends ModelBase {
    @Test
    @NeedsNamespaces("only a PID namespace has a PID 1 of its own")
    public void theInitIsPidOneAndTheCommandIsPidTwo() throws Exception {
        assertThat(output(DEFAULTS, "echo $$ $PPID; cat /proc/1/comm; echo /proc/[0-9]*"))
                .isEqualTo("2 1\ncage-init\n/proc/1 /proc/2");
    }

    @Test
    public void theStageIsGoneAndTheInitIsTheCallersChildOnlyWithJnrInAContainer() throws Exception {
        output(DEFAULTS, "true");
        List<HostProcess> before = Footprint.now().processes();

        HostProcess init = HostProcess.of(startUp(DEFAULTS, "echo up; read line"));

        assertThat(init.tree()).extracting(HostProcess::name).containsExactly("cage-init", "sh");
        HostProcess outermost = init.outermost();
        assertThat(outermost.name()).isEqualTo(Run.isLandlock() ? "cage-warden" : "cage-init");
        eventually(() -> assertThat(Footprint.now().processes())
                .filteredOn(process -> !before.contains(process))
                .containsExactlyInAnyOrderElementsOf(outermost.tree()));
        boolean inContainer =
                !Files.readSymbolicLink(Path.of("/proc/self/ns/pid")).endsWith("pid:[4026531836]");
        assertThat(HostProcess.jvm().children().contains(outermost)).isEqualTo(inContainer && backend.equals("jnr"));
    }

    @Test
    public void theMethodsOfProcessDescribeTheSupervisor() throws Exception {
        SandboxProcess process = startUp(DEFAULTS, "sleep 99 & echo up; wait");
        List<Long> pids =
                HostProcess.of(process).tree().stream().map(HostProcess::pid).toList();

        assertThat(process.toHandle().pid()).isEqualTo(process.pid());
        assertThat(process.info().startInstant()).isPresent();
        assertThat(process.children().map(ProcessHandle::pid)).containsExactly(pids.get(1));
        assertThat(process.descendants().map(ProcessHandle::pid)).containsExactlyInAnyOrder(pids.get(1), pids.get(2));

        process.close();

        assertThat(process.toHandle().pid()).isEqualTo(pids.get(0));
        assertThat(process.descendants()).isEmpty();
    }

    @Test
    public void toHandleGivesOneOfTheJdksHandles() throws Exception {
        SandboxProcess sandbox = start(DEFAULTS, Command.builder("cat"));
        SandboxPool pool = closing(launcher.prepare(DEFAULTS, 2));
        List<SandboxProcess> processes = new ArrayList<>(List.of(
                closing(pool.start(Command.of("cat"))),
                closing(pool.start(
                        Command.builder("cat").stdout(Redirect.discard()).build())),
                closing(sandbox.exec(Command.of("cat")))));
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            processes.add(start(policy, Command.builder("cat")));
        }

        for (SandboxProcess process : processes) {
            ProcessHandle found = ProcessHandle.of(process.pid()).orElseThrow();

            assertThat(new HashSet<>(List.of(found, process.toHandle()))).hasSize(1);
            assertThat(found.equals(process.toHandle())).isTrue();
            assertThat(process.toHandle().equals(found)).isTrue();
            assertSortsWithThisJvm(process);
        }
    }

    @Test
    public void theHandleOfASandboxThatEndsAtOnceSortsToo() throws Exception {
        List<ProcessHandle> handles = new ArrayList<>();
        for (int round = 0; round < 50; round++) {
            SandboxProcess process = start(DEFAULTS, Command.builder("true"));
            process.await();

            assertSortsWithThisJvm(process);
            handles.add(process.toHandle());
        }
        eventually(() -> assertThat(handles).noneMatch(ProcessHandle::isAlive));
    }

    @Test
    public void theHandleOfACommandThatEndsAtOnceSortsToo() throws Exception {
        SandboxProcess sandbox = start(DEFAULTS, Command.builder("cat"));
        SandboxPolicy shortestLived = Run.isLandlock() ? DEFAULTS : NO_PID_NAMESPACE;
        for (int round = 0; round < 100; round++) {
            for (SandboxProcess process :
                    List.of(closing(sandbox.exec(Command.of("true"))), start(shortestLived, Command.builder("true")))) {
                assertThat(process.waitFor()).isZero();
                assertSortsWithThisJvm(process);
            }
        }
    }

    @Test
    public void theJdksHandleTerminatesAndKills() throws Exception {
        SandboxProcess trapping = startUp(DEFAULTS, "trap 'exit 7' TERM; echo up; sleep 99 & wait");
        SandboxProcess sandbox = start(DEFAULTS, Command.builder("cat"));
        SandboxProcess further = closing(sandbox.exec(Command.of("cat")));

        assertThat(trapping.toHandle().destroy()).isTrue();
        assertThat(trapping.waitFor()).isEqualTo(7);
        assertThat(further.toHandle().destroy()).isTrue();
        assertThat(further.await().signal()).hasValue(15);
        assertThat(sandbox.toHandle().destroyForcibly()).isTrue();
        assertThat(sandbox.await().killed()).isTrue();
        assertThat(sandbox.toHandle().onExit().get().pid()).isEqualTo(sandbox.pid());
    }

    private static void assertSortsWithThisJvm(SandboxProcess process) {
        ProcessHandle jvm = ProcessHandle.current();
        assertThat(jvm.compareTo(process.toHandle())).isEqualTo(Long.compare(jvm.pid(), process.pid()));
        assertThat(process.toHandle().compareTo(jvm)).isEqualTo(Long.compare(process.pid(), jvm.pid()));
    }

    @Test
    public void theCommandIsExecutingWhenStartReturns() throws Exception {
        Path program = scratch.resolve("program");
        for (int round = 0; round < 20; round++) {
            Files.copy(Path.of("/bin/cat"), program);
            SandboxProcess process = start(sharingScratch().build(), Command.builder(program.toString()));
            Files.delete(program);

            process.getOutputStream().close();
            assertThat(process.waitFor()).isZero();
        }
    }

    @Test
    public void nothingIsAliveWhenAWaitReturns() throws Exception {
        for (int round = 0; round < 5; round++) {
            SandboxProcess process =
                    startUp(DEFAULTS, "trap '' TERM HUP; setsid sleep 99 & (sleep 99 &); echo up; read line; exit 4");
            List<HostProcess> background = awaitNamed(HostProcess.of(process), "sleep", 2);

            process.getOutputStream().close();

            assertThat(process.waitFor()).isEqualTo(4);
            assertThat(background).noneMatch(HostProcess::isAlive);
        }
    }

    @Test
    public void aBackgroundProcessThatHoldsTheOutputDoesNotDelayRun() throws Exception {
        assertThat(output(DEFAULTS, "setsid sleep 9999 & echo done")).isEqualTo("done");
    }

    @Test
    public void theInitCollectsOrphansAsTheyExit() throws Exception {
        SandboxProcess process =
                startUp(DEFAULTS, "exec 3<&0; for i in 1 2 3 4 5 6 7 8; do (cat <&3 &); done; echo up; exec sleep 99");
        HostProcess init = HostProcess.of(process);
        assertThat(awaitNamed(init, "cat", 8))
                .allMatch(orphan -> orphan.parent().equals(init));

        process.getOutputStream().close();

        eventually(
                () -> assertThat(init.children()).extracting(HostProcess::name).containsExactly("sleep"));
        assertThat(process.isAlive()).isTrue();
    }

    @Test
    public void anIdleInitNeverWakes() throws Exception {
        SandboxProcess process = startUp(DEFAULTS, "echo up; read line");
        HostProcess init = HostProcess.of(process);

        // Anyone's listing of sandboxes wakes it rightly, so one quiet stretch is proof enough.
        eventually(Duration.ofSeconds(30), () -> {
            String switches = init.status("voluntary_ctxt_switches");
            assertThat(init.state()).isEqualTo("S");
            assertThat(process.await(Duration.ofMillis(1200))).isEmpty();
            assertThat(init.status("voluntary_ctxt_switches")).isEqualTo(switches);
        });
    }
}
