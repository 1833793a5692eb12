package cage.core.bootstrap;

import cage.api.SandboxBackend;
import cage.api.SandboxDirectory;
import cage.api.SandboxLauncher;
import cage.api.Text;
import cage.core.doctor.impl.Doctor;
import cage.core.host.SystemProperties;
import cage.core.launch.impl.Engine;
import cage.core.launch.impl.Launcher;
import cage.core.sandbox.impl.Owner;
import java.io.Closeable;
import java.util.ArrayList;
import java.util.Dictionary;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.BundleEvent;
import org.osgi.framework.Constants;
import org.osgi.framework.ServiceFactory;
import org.osgi.framework.ServiceRegistration;
import org.osgi.framework.SynchronousBundleListener;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A backend's launcher and directory in the service registry. */
final class BackendServices implements Closeable {
    static final String DEFAULT_BACKEND = "helper";

    private static final Logger LOG = LoggerFactory.getLogger(BackendServices.class);
    private static final List<String> BACKENDS = List.of(DEFAULT_BACKEND, "jnr");

    // The default's ranking is fixed and the other backend's moves around it, so a change is a single step.
    private static final int SPARE_RANKING = 0;
    private static final int DEFAULT_RANKING = 1;
    private static final int PREFERRED_RANKING = 2;

    private final BundleContext context;
    private final Engine engine;
    private final FrameworkCeilings ceilings;
    private final Map<Bundle, Owner> owners = new ConcurrentHashMap<>();
    private final SynchronousBundleListener stops = this::bundleChanged;
    private final List<ServiceRegistration<?>> registrations = new ArrayList<>();
    private int ranking;

    /** Registers the launcher and the directory if the backend works on this host, with either isolation. */
    BackendServices(BundleContext context, Engine engine, Map<String, ?> configuration) {
        this.context = context;
        this.engine = engine;
        ranking = rankingIn(configuration);
        context.addBundleListener(stops);
        setIsolation(configuration);
        ceilings = new FrameworkCeilings(context, engine.gate().ceilings());
        ceilings.open();
        if (worksHere()) {
            registrations.addAll(register(ranking));
        }
    }

    /** Follows a change of the configuration. */
    synchronized void configure(Map<String, ?> configuration) {
        setIsolation(configuration);
        int wanted = rankingIn(configuration);
        if (wanted == ranking || registrations.isEmpty()) {
            return;
        }
        ranking = wanted;
        registrations.forEach(registration -> registration.setProperties(properties(wanted)));
        // Felix SCR rebinds a greedy reference when a service comes or goes, not when its ranking changes. Services
        // that outrank both backends for an instant make it choose again, and leave reluctant references alone.
        register(PREFERRED_RANKING + 1).forEach(ServiceRegistration::unregister);
    }

    /** Refuses new launches, kills the tied sandboxes, lets go of the others, and joins all threads. */
    @Override
    public synchronized void close() {
        registrations.forEach(ServiceRegistration::unregister);
        registrations.clear();
        engine.close();
        ceilings.close();
        context.removeBundleListener(stops);
    }

    private boolean worksHere() {
        Doctor doctor = new Doctor(engine);
        if (doctor.findsNamespaces()) {
            return true;
        }
        boolean works = doctor.findsLandlock();
        doctor.diagnose().checks().stream()
                .filter(check -> check.required() && !check.ok())
                .findFirst()
                .ifPresent(obstacle -> LOG.warn(
                        "The backend {} does not work on this host{}: {}",
                        engine.name(),
                        works ? " with the default isolation" : "",
                        obstacle));
        return works;
    }

    private void setIsolation(Map<String, ?> configuration) {
        engine.gate().choice().configure(Objects.toString(configuration.get(SystemProperties.ISOLATION), ""));
    }

    private int rankingIn(Map<String, ?> configuration) {
        String preferred =
                Objects.toString(configuration.get("backend"), DEFAULT_BACKEND).strip();
        if (!BACKENDS.contains(preferred)) {
            LOG.warn(
                    "The configuration {} names the backend \"{}\", which is none of {}; {} is preferred",
                    BackendComponent.PID,
                    Text.printable(preferred),
                    BACKENDS,
                    DEFAULT_BACKEND);
        }
        if (engine.name().equals(DEFAULT_BACKEND)) {
            return DEFAULT_RANKING;
        }
        return engine.name().equals(preferred) ? PREFERRED_RANKING : SPARE_RANKING;
    }

    private List<ServiceRegistration<?>> register(int rank) {
        return List.of(
                context.registerService(
                        SandboxLauncher.class, new PerBundle<SandboxLauncher>(launcher -> launcher), properties(rank)),
                context.registerService(
                        SandboxDirectory.class, new PerBundle<>(Launcher::directory), properties(rank)));
    }

    @SuppressWarnings("JdkObsolete") // the framework takes nothing else
    private Dictionary<String, Object> properties(int rank) {
        return new java.util.Hashtable<>(
                Map.of(SandboxBackend.NAME_PROPERTY, engine.name(), Constants.SERVICE_RANKING, rank));
    }

    /** A bundle that merely gives the service back, as on a change of backend, keeps its sandboxes. */
    private void bundleChanged(BundleEvent event) {
        Owner owner = event.getType() == BundleEvent.STOPPED ? owners.remove(event.getBundle()) : null;
        if (owner != null) {
            engine.dismiss(owner);
        }
    }

    /** Gives each bundle a launcher of its own, so that its tied sandboxes can end with it. */
    private final class PerBundle<S> implements ServiceFactory<S> {
        private final Function<Launcher, S> service;

        PerBundle(Function<Launcher, S> service) {
            this.service = service;
        }

        @Override
        public S getService(Bundle bundle, ServiceRegistration<S> registration) {
            Owner owner =
                    owners.computeIfAbsent(bundle, key -> engine.newOwner(Objects.toString(key.getSymbolicName(), "")));
            return service.apply(new BackendLauncher(engine, owner));
        }

        @Override
        public void ungetService(Bundle bundle, ServiceRegistration<S> registration, S used) {}
    }
}
