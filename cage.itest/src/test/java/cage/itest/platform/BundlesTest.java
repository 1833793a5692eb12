package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SandboxBackend;
import cage.api.SandboxLauncher;
import cage.itest.harness.PlatformBase;
import java.util.List;
import org.junit.Test;
import org.osgi.framework.Bundle;

public class BundlesTest extends PlatformBase {
    @Test
    public void everyBundleIsActive() {
        assertThat(context.getBundles())
                .filteredOn(bundle -> bundle.getState() == Bundle.ACTIVE)
                .hasSameSizeAs(context.getBundles())
                .extracting(Bundle::getSymbolicName)
                .contains("cage.api", "cage.core", "cage.backend.helper", "cage.backend.jnr", "cage.shell");
    }

    @Test
    public void eachBackendRegistersBothServicesUnderItsName() throws Exception {
        for (Class<?> service : List.of(SandboxBackend.class, SandboxLauncher.class)) {
            eventually(() -> assertThat(context.getServiceReferences(service, null))
                    .as(service.getSimpleName())
                    .extracting(reference -> reference.getProperty("cage.backend"))
                    .containsExactlyInAnyOrder("helper", "jnr"));
        }
    }
}
