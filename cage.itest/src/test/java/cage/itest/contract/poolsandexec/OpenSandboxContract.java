package cage.itest.contract.poolsandexec;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Limit;
import cage.api.SandboxInfo;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.control.Pids;
import cage.itest.model.Caller;
import java.time.Duration;
import java.util.List;
import org.assertj.core.api.ThrowingConsumer;
import org.junit.Test;

/** A sandbox with no main command stays for further commands until something ends it. */
public class OpenSandboxContract extends ControlBase {
    @Test
    public void itOutlastsItsCommandsAndKeepsTheirFiles() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(DEFAULTS));

        sandbox.run(sh("echo kept > /tmp/file").build());

        assertThat(sandbox.await(Duration.ofMillis(100))).isEmpty();
        assertThat(sandbox.run(Command.of("cat", "/tmp/file")).stdoutText()).isEqualTo("kept\n");
    }

    @Test
    public void itIsListedWithNoCommandAndItsStreamsAreEmpty() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(uniqueName(), DEFAULTS));

        SandboxInfo info = listed(sandbox.name()).get(0);

        assertThat(info.state()).isEqualTo(SandboxInfo.State.RUNNING);
        assertThat(info.pid()).hasValue(sandbox.pid());
        assertThat(info.command()).isEmpty();
        assertThat(info.commandPid()).isEmpty();
        assertThat(info.processes()).hasValue(0);
        assertThat(sandbox.getInputStream()).isEmpty();
        assertThat(sandbox.getErrorStream()).isEmpty();
    }

    @Test
    public void closeTerminateAndKillEachEndItWithAllThatRunsInIt() throws Exception {
        String name = uniqueName();
        List<ThrowingConsumer<SandboxProcess>> endings = List.of(
                SandboxProcess::close,
                SandboxProcess::terminate,
                SandboxProcess::kill,
                sandbox -> directory().terminate(name),
                sandbox -> directory().kill(name));

        for (ThrowingConsumer<SandboxProcess> ending : endings) {
            SandboxProcess sandbox = closing(launcher.open(name, DEFAULTS));
            SandboxProcess further = closing(sandbox.exec(IDLE));

            ending.accept(sandbox);

            endOf(sandbox);
            assertThat(Pids.isRunning(further.pid())).isFalse();
            assertThat(endOf(further).signal()).isPresent();
        }
    }

    @Test
    public void aTimeoutEndsIt() throws Exception {
        SandboxPolicy policy =
                SandboxPolicy.builder().timeout(Duration.ofMillis(200)).build();

        assertThat(endOf(closing(launcher.open(policy))).limit()).hasValue(Limit.TIMEOUT);
    }

    @Test
    public void itStaysAfterDetach() throws Exception {
        String name = nameKilledAfterwards();

        launcher.open(name, SandboxPolicy.builder().stopWithCaller(true).build())
                .detach();

        assertThat(endOf(closing(directory().exec(name, sh("sleep 0.1; exit 5").build())))
                        .exitCode())
                .hasValue(5);
    }

    @Test
    public void aTiedOneEndsWithItsJvm() throws Exception {
        Caller caller = otherJvm();
        caller.ask("tie");
        long pid = pidIn(caller.ask("open", nameKilledAfterwards()));
        assertThat(Pids.isRunning(pid)).isTrue();

        kill(caller);

        eventually(() -> assertThat(Pids.isRunning(pid)).isFalse());
    }
}
