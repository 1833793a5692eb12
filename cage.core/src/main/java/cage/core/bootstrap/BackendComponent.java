package cage.core.bootstrap;

import cage.api.Diagnosis;
import cage.api.ImageStore;
import cage.api.Isolation;
import cage.api.ProfileFormat;
import cage.api.RootCache;
import cage.api.SandboxBackend;
import cage.api.SandboxListener;
import cage.core.doctor.impl.Doctor;
import cage.core.launch.impl.Engine;
import cage.core.spi.Driver;
import cage.core.spi.Extensions;
import cage.core.spi.Gateway;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;
import org.osgi.service.component.annotations.ReferencePolicyOption;

/** A backend in OSGi. A subclass with a public constructor is the Declarative Services component. */
public abstract class BackendComponent implements SandboxBackend, Extensions {
    /** The configuration that names the preferred backend, the default isolation and a ceiling. */
    public static final String PID = "cage";

    @Reference(cardinality = ReferenceCardinality.OPTIONAL, policyOption = ReferencePolicyOption.GREEDY)
    protected volatile @Nullable RootCache rootCache;

    @Reference(cardinality = ReferenceCardinality.OPTIONAL, policyOption = ReferencePolicyOption.GREEDY)
    protected volatile @Nullable ImageStore imageStore;

    @Reference(cardinality = ReferenceCardinality.OPTIONAL, policyOption = ReferencePolicyOption.GREEDY)
    protected volatile @Nullable Gateway gateway;

    @Reference(cardinality = ReferenceCardinality.OPTIONAL, policyOption = ReferencePolicyOption.GREEDY)
    protected volatile @Nullable ProfileFormat profileFormat;

    // Not injected: Felix SCR sorts a list by ranking, and cannot find a service that leaves once rankings have
    // changed.
    private final List<SandboxListener> listeners = new CopyOnWriteArrayList<>();
    private final Engine engine;
    private volatile @Nullable BackendServices services;

    /** Creates the component, which starts nothing until it is activated. */
    @SuppressWarnings("this-escape") // the engine asks for no extension before its first launch
    protected BackendComponent(String name, Driver.Factory factory) {
        engine = Engine.owned(name, factory, this);
    }

    @Reference(name = "listeners", cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    protected final void addListener(SandboxListener listener) {
        listeners.add(listener);
    }

    protected final void removeListener(SandboxListener listener) {
        listeners.remove(listener);
    }

    /** A consumer may launch as soon as the services appear, and the references are set only after the constructor. */
    @Activate
    protected final void activate(BundleContext context, Map<String, Object> configuration) {
        services = new BackendServices(context, engine, configuration);
    }

    @Modified
    protected final void configure(Map<String, Object> configuration) {
        Objects.requireNonNull(services).configure(configuration);
    }

    @Deactivate
    protected final void deactivate(BundleContext context) {
        Objects.requireNonNull(services).close();
        LateCallers.provideFor(context);
    }

    @Override
    public final String name() {
        return engine.name();
    }

    @Override
    public final Diagnosis diagnose() {
        return new Doctor(engine).diagnose();
    }

    @Override
    public final Diagnosis diagnose(Isolation isolation) {
        return new Doctor(engine).diagnose(isolation);
    }

    @Override
    public final List<SandboxListener> listeners() {
        return List.copyOf(listeners);
    }

    @Override
    public final Optional<RootCache> rootCache() {
        return Optional.ofNullable(rootCache);
    }

    @Override
    public final Optional<ImageStore> imageStore() {
        return Optional.ofNullable(imageStore);
    }

    @Override
    public final Optional<ProfileFormat> profileFormat() {
        return Optional.ofNullable(profileFormat);
    }

    @Override
    public final Optional<Gateway> gateway() {
        return Optional.ofNullable(gateway);
    }
}
