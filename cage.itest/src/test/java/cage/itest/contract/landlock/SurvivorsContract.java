package cage.itest.contract.landlock;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Outcome;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.model.HostProcess;
import java.nio.file.Path;
import java.util.List;
import org.junit.Test;

/** Without a PID namespace to take them along, still no process and no private file outlasts a sandbox. */
public class SurvivorsContract extends GuardBase {
    /** The probe, and what it hides wherever every clone that may be refused is refused. */
    private static final int HIDDEN = 9;

    private enum Finish {
        EXIT,
        KILL,
        KILL_BY_NAME,
        SIGKILL_OF_THE_SUPERVISOR,
        SIGKILL_OF_THE_WARDEN
    }

    @Test
    public void nothingThatHidesSurvivesAnyEnd() throws Exception {
        for (Finish finish : Finish.values()) {
            String name = processName();
            SandboxProcess sandbox = started("hide", name);
            eventually(() -> assertThat(named(name)).hasSizeGreaterThanOrEqualTo(HIDDEN));

            assertLeavesNothing(sandbox, name, finish);
        }
    }

    @Test
    public void outsideASandboxTheyAllSurvive() throws Exception {
        String name = processName();
        Process control = ready(spawn(plain(probe("outlast", "hide", name))));

        control.destroyForcibly().waitFor();

        assertThat(named(name)).hasSizeGreaterThanOrEqualTo(HIDDEN - 1);
    }

    @Test
    public void nothingThatKeepsForkingSurvivesAnyEnd() throws Exception {
        assumeContainedPids();
        for (int round = 0; round < 3; round++) {
            for (Finish finish : Finish.values()) {
                String name = processName();
                assertLeavesNothing(started("hop", name), name, finish);
            }
        }
    }

    private void assertLeavesNothing(SandboxProcess sandbox, String name, Finish finish) throws Exception {
        Path own = privateFolderOf(sandbox);
        assertThat(sandbox.inputReader().readLine()).isEqualTo("ready");
        HostProcess supervisor = HostProcess.of(sandbox);
        HostProcess warden = supervisor.parent();
        assertThat(warden.name()).isEqualTo("cage-warden");

        switch (finish) {
            case EXIT -> sandbox.getOutputStream().close();
            case KILL -> sandbox.kill();
            case KILL_BY_NAME -> directory().kill(sandbox.name());
            case SIGKILL_OF_THE_SUPERVISOR -> supervisor.signal("KILL");
            case SIGKILL_OF_THE_WARDEN -> warden.signal("KILL");
        }
        if (finish == Finish.KILL_BY_NAME) {
            assertThat(named(name)).as("once the kill returns").noneMatch(HostProcess::isAlive);
        }
        Outcome outcome = endOf(sandbox);
        // The supervisor then does the warden's work, and this backend's wait watches the warden alone.
        if (finish == Finish.SIGKILL_OF_THE_WARDEN && backend.equals("jnr")) {
            awaitEnd(supervisor);
        }

        assertThat(named(name)).as("after %s", finish).noneMatch(HostProcess::isAlive);
        assertThat(outcome.succeeded()).as("%s gave %s", finish, outcome).isEqualTo(finish == Finish.EXIT);
        assertThat(HostProcess.holdsName(sandbox.name())).as("%s", finish).isFalse();
        // A search can miss a process that keeps changing its pid, but each of them holds this pipe.
        assertThat(sandbox.inputReader().readLine()).isNull();
        awaitEnd(supervisor, warden);
        assertThat(own).as("after %s", finish).doesNotExist();
        eventually(() -> assertThat(named(name)).as("after %s", finish).isEmpty());
    }

    private SandboxProcess started(String how, String name) throws Exception {
        List<String> probe = probe("outlast", how, name);
        return start(showing(probe, SandboxPolicy.builder()), afterPrintingTmpdir(probe));
    }

    /** A name for processes, which are killed after the test. */
    private String processName() {
        String name = uniqueName().substring(3);
        closing(() -> named(name)
                .forEach(process -> ProcessHandle.of(process.pid()).ifPresent(ProcessHandle::destroyForcibly)));
        return name;
    }

    private static List<HostProcess> named(String name) {
        return HostProcess.all(process -> process.name().equals(name));
    }
}
