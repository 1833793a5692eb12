package cage.core.bootstrap;

import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;
import org.osgi.framework.wiring.BundleRevision;
import org.osgi.framework.wiring.BundleWire;
import org.osgi.framework.wiring.BundleWiring;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the launchers and handles of a stopped backend able to say that it has stopped.
 *
 * <p>A refresh leaves a bundle's old class loader unable to load anything more. A caller that still holds one of its
 * objects, or is in the middle of a call, would get a {@link NoClassDefFoundError} from any code that had not run yet.
 */
final class LateCallers {
    private static final Logger LOG = LoggerFactory.getLogger(LateCallers.class);
    private static final int OWN_RESOURCES = BundleWiring.LISTRESOURCES_LOCAL | BundleWiring.LISTRESOURCES_RECURSE;

    private LateCallers() {}

    /** Loads the classes of a stopping backend and of its core, unless the whole framework is stopping. */
    static void provideFor(BundleContext context) {
        if (context.getBundle(Constants.SYSTEM_BUNDLE_ID).getState() == Bundle.STOPPING) {
            return;
        }
        BundleWiring backend = context.getBundle().adapt(BundleWiring.class);
        loadClasses(backend);
        for (BundleWire wire : backend.getRequiredWires(BundleRevision.PACKAGE_NAMESPACE)) {
            Object imported = wire.getCapability().getAttributes().get(BundleRevision.PACKAGE_NAMESPACE);
            if (LateCallers.class.getPackageName().equals(imported)) {
                loadClasses(wire.getProviderWiring());
            }
        }
    }

    private static void loadClasses(BundleWiring wiring) {
        for (String file : wiring.listResources("/cage", "*.class", OWN_RESOURCES)) {
            try {
                wiring.getClassLoader()
                        .loadClass(file.substring(0, file.lastIndexOf('.')).replace('/', '.'));
            } catch (ClassNotFoundException e) {
                LOG.debug("Cannot load {} ahead of a refresh", file, e);
            }
        }
    }
}
