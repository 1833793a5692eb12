package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SandboxBackend;
import cage.api.SandboxLauncher;
import cage.itest.harness.PlatformBase;
import java.util.List;
import org.junit.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.Constants;

public class BundlesTest extends PlatformBase {
    @Test
    public void everyBundleIsActive() {
        assertThat(context.getBundles())
                .allSatisfy(bundle -> assertThat(bundle.getState())
                        .as(bundle.getSymbolicName())
                        .isEqualTo(isFragment(bundle) ? Bundle.RESOLVED : Bundle.ACTIVE))
                .extracting(Bundle::getSymbolicName)
                .contains("cage.api", "cage.core", "cage.backend.helper", "cage.backend.jnr", "cage.shell")
                .contains("cage.archive", "cage.image", "cage.gateway", "cage.gateway.http");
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

    private static boolean isFragment(Bundle bundle) {
        return bundle.getHeaders().get(Constants.FRAGMENT_HOST) != null;
    }
}
