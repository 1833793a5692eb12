package cage.itest.containers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Change;
import cage.api.Changes;
import cage.api.Diagnosis;
import cage.api.Network;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import java.nio.file.Path;
import java.util.List;

/** What each setting for namespaces gives, and what the lack of it does. A test names those that fit its container. */
public final class NamespaceChecks extends ContainerChecks {
    public void everyKindOfSandboxStarts() throws Exception {
        assertThat(outputOf(launcher.run(DEFAULT, sh("echo $$")))).isEqualTo("2\n");
        for (SandboxPolicy.Builder policy : List.of(
                DEFAULT.toBuilder().network(Network.host()),
                DEFAULT.toBuilder().pidNamespace(false),
                DEFAULT.toBuilder().tmpfs("/scratch").readOnly("/app", "/usr/share/app"))) {
            outputOf(launcher.run(policy.build(), sh("true")));
        }
    }

    public void aFileThatIsTooLargeToCopyCanSeekAsStdin() throws Exception {
        assertStdinCanSeek(257 * MIB);
    }

    public void theDoctorIsContent() {
        Diagnosis diagnosis = launcher.backend().diagnose();

        assertThat(diagnosis.checks())
                .as("%s", diagnosis)
                .filteredOn(Diagnosis.Check::ok)
                .map(Diagnosis.Check::name)
                .contains("user-namespaces", "seccomp", "proc");
        assertThat(diagnosis.usable()).isTrue();
    }

    public void copyOnWriteWorks() throws Exception {
        Path folder = folder();
        RunResult result =
                launcher.run(DEFAULT.toBuilder().copyOnWrite(folder, "/w").build(), sh("touch /w/new"));

        try (Changes changes = result.changes().orElseThrow()) {
            assertThat(changes.list()).map(Change::path).containsExactly("/w/new");
        }
        assertThat(folder).isEmptyDirectory();
    }

    public void copyOnWriteIsRefused() throws Exception {
        SandboxPolicy policy = DEFAULT.toBuilder().copyOnWrite(folder(), "/w").build();

        assertThatThrownBy(() -> launcher.run(policy, sh("true")))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining("cage.layer.dir");
    }

    public void onlyNoProcStarts() throws Exception {
        assertThatThrownBy(() -> launcher.run(DEFAULT, sh("true")))
                .isInstanceOf(SandboxException.class)
                .hasMessageContainingAll("no-proc", "systempaths=unconfined");
        assertThat(outputOf(launcher.run(DEFAULT.toBuilder().mountProc(false).build(), sh("echo $$"))))
                .isEqualTo("2\n");
    }

    public void rootIsToldWhatItLacks() {
        assertThatThrownBy(() -> launcher.run(DEFAULT, sh("true")))
                .isInstanceOf(SandboxException.class)
                .hasMessageContainingAll("CAP_SETUID", "CAP_SETGID", "CAP_SETFCAP", "ordinary user");
    }
}
