package cage.backend.helper.impl;

import cage.api.SandboxBackend;
import cage.core.bootstrap.BackendComponent;
import org.osgi.service.component.annotations.Component;

/** The backend in OSGi. */
@Component(
        name = "cage.backend." + HelperLauncher.NAME,
        immediate = true,
        service = SandboxBackend.class,
        configurationPid = BackendComponent.PID,
        property = SandboxBackend.NAME_PROPERTY + "=" + HelperLauncher.NAME)
public final class HelperComponent extends BackendComponent {
    /** Called by Declarative Services. */
    public HelperComponent() {
        super(HelperLauncher.NAME, HelperDriver::open);
    }
}
