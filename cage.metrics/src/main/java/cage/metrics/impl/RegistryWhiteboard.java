package cage.metrics.impl;

import cage.api.SandboxLauncher;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.osgi.framework.ServiceReference;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;

/** Binds each registry that is a service, for as long as both it and this bundle are there. */
@Component
public final class RegistryWhiteboard {
    private final List<SandboxLauncher> launchers = new CopyOnWriteArrayList<>();

    public RegistryWhiteboard() {
        Meters.askForLoad(() -> launchers);
    }

    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addLauncher(SandboxLauncher launcher) {
        launchers.add(launcher);
    }

    void removeLauncher(SandboxLauncher launcher) {
        launchers.remove(launcher);
    }

    /** One registry may be several services, so the service is the owner. */
    @Reference(cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addRegistry(MeterRegistry registry, ServiceReference<MeterRegistry> service) {
        Registries.bind(service, registry);
    }

    void removeRegistry(ServiceReference<MeterRegistry> service) {
        Registries.unbindAll(service);
    }
}
