package cage.backend.helper.impl;

import cage.api.Diagnosis;
import cage.api.RootCache;
import cage.api.SandboxBackend;
import cage.api.SandboxListener;
import cage.core.spi.BackendServices;
import cage.core.spi.Extensions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;

/** The backend in OSGi. */
@Component(
        immediate = true,
        service = SandboxBackend.class,
        configurationPid = BackendServices.PID,
        property = SandboxBackend.NAME_PROPERTY + "=" + HelperLauncher.NAME)
public final class HelperComponent implements SandboxBackend, Extensions {
    private final BackendServices services;

    @Reference
    private volatile List<SandboxListener> listeners = List.of();

    @Reference
    private volatile List<RootCache> rootCaches = List.of();

    /** Called by Declarative Services. */
    @Activate
    public HelperComponent(BundleContext context, Map<String, Object> configuration) {
        services = new BackendServices(context, configuration, HelperLauncher.NAME, HelperDriver::open, this);
    }

    @Modified
    void configure(Map<String, Object> configuration) {
        services.configure(configuration);
    }

    @Deactivate
    void deactivate() {
        services.close();
    }

    @Override
    public String name() {
        return HelperLauncher.NAME;
    }

    @Override
    public Diagnosis diagnose() {
        return services.backend().diagnose();
    }

    @Override
    public List<SandboxListener> listeners() {
        return listeners;
    }

    @Override
    public Optional<RootCache> rootCache() {
        return rootCaches.stream().findFirst();
    }
}
