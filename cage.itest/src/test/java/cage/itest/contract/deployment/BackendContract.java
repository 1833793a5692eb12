package cage.itest.contract.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.SandboxBackend;
import cage.api.SandboxPolicy;
import cage.itest.harness.ContractBase;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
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
    public void noConsumerCanCloseTheSharedBackend() {
        for (Object shared : List.of(launcher, launcher.backend(), launcher.directory(), service)) {
            assertThat(shared).isNotInstanceOf(AutoCloseable.class);
            // Spring calls a bean's public method of either name when its context closes.
            assertThat(shared.getClass().getMethods())
                    .extracting(Method::getName)
                    .doesNotContain("close", "shutdown");
        }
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
