package cage.itest.contract;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.SandboxBackend;
import cage.api.SandboxPolicy;
import cage.itest.harness.ContractBase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.inject.Inject;
import org.junit.Before;
import org.junit.Test;

/** Proves which backend a run is on. Each check is the control for the same check on the other backend. */
public class BackendContract extends ContractBase {
    @Inject
    private SandboxBackend service;

    @Before
    public void launchOnce() throws Exception {
        assertThat(launcher.run(SandboxPolicy.defaults(), Command.of("echo", "ran"))
                        .stdoutText())
                .isEqualTo("ran\n");
    }

    @Test
    public void theServiceNamesItsBackend() {
        assertThat(service.name()).isEqualTo(backend);
    }

    @Test
    public void onlyJnrMapsNativeCodeIntoTheJvm() throws IOException {
        String maps = Files.readString(Path.of("/proc/self/maps"));
        if (backend.equals("jnr")) {
            assertThat(maps).contains("jffi", "cage-spawn");
        } else {
            assertThat(maps).doesNotContain("jffi", "cage-spawn");
        }
    }

    @Test
    public void onlyTheHelperBackendHasAHelperProcess() {
        assertThat(ProcessHandle.current().children().map(ProcessHandle::info))
                .filteredOn(child -> child.command().orElse("").contains("cage-helper"))
                .hasSize(backend.equals("helper") ? 1 : 0);
    }
}
