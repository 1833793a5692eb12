package cage.profile.impl;

import cage.api.SandboxPolicy;
import cage.profile.Profiles;
import java.util.Map;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.ConfigurationPolicy;
import org.osgi.service.component.annotations.Deactivate;

/**
 * Registers the policy of one factory configuration. A change makes a new component, so an invalid change withdraws the
 * service rather than leave the old policy in force.
 */
@Component(name = Profiles.FACTORY_PID, configurationPolicy = ConfigurationPolicy.REQUIRE)
public final class ConfiguredPolicy {
    private final ServiceRegistration<SandboxPolicy> registration;

    /** Registers the service. Its only property is its name, since the configuration may hold secrets. */
    @Activate
    public ConfiguredPolicy(BundleContext context, Map<String, Object> properties) {
        PolicyConfiguration configuration = PolicyConfiguration.of(properties);
        registration = context.registerService(
                SandboxPolicy.class,
                configuration.policy(),
                FrameworkUtil.asDictionary(Map.of(Profiles.NAME_PROPERTY, configuration.name())));
    }

    @Deactivate
    void deactivate() {
        registration.unregister();
    }
}
