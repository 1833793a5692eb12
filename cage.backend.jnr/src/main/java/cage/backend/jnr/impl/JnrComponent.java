package cage.backend.jnr.impl;

import cage.api.SandboxBackend;
import cage.core.bootstrap.BackendComponent;
import org.osgi.service.component.annotations.Component;

/** The backend in OSGi. */
@Component(
        name = "cage.backend." + JnrLauncher.NAME,
        immediate = true,
        service = SandboxBackend.class,
        configurationPid = BackendComponent.PID,
        property = SandboxBackend.NAME_PROPERTY + "=" + JnrLauncher.NAME)
public final class JnrComponent extends BackendComponent {
    /** Called by Declarative Services. */
    public JnrComponent() {
        super(JnrLauncher.NAME, JnrDriver::open);
    }
}
