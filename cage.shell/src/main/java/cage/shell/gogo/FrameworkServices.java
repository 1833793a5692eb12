package cage.shell.gogo;

import cage.api.ChangeStore;
import cage.api.ImageStore;
import cage.api.ProfileFormat;
import cage.api.RootCache;
import cage.api.SandboxBackend;
import cage.api.SandboxLauncher;
import cage.shell.Services;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.service.cm.ConfigurationAdmin;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicy;
import org.osgi.service.component.annotations.ReferencePolicyOption;

/** Services from the framework. Each is optional, so the commands stay and can say what is missing. */
@Component(name = "cage.shell.services", service = FrameworkServices.class)
public final class FrameworkServices implements Services {
    private static final Duration SWITCH_PATIENCE = Duration.ofSeconds(10);

    private final BundleContext context;

    // Not injected: Felix SCR sorts a list by ranking, and cannot find a service that leaves once rankings have
    // changed.
    private final List<SandboxLauncher> launchers = new CopyOnWriteArrayList<>();
    private final List<SandboxBackend> backends = new CopyOnWriteArrayList<>();

    @Reference(cardinality = ReferenceCardinality.OPTIONAL, policyOption = ReferencePolicyOption.GREEDY)
    private volatile @Nullable ProfileFormat profiles;

    @Reference(cardinality = ReferenceCardinality.OPTIONAL, policyOption = ReferencePolicyOption.GREEDY)
    private volatile @Nullable RootCache roots;

    @Reference(cardinality = ReferenceCardinality.OPTIONAL, policyOption = ReferencePolicyOption.GREEDY)
    private volatile @Nullable ImageStore images;

    @Reference(cardinality = ReferenceCardinality.OPTIONAL, policyOption = ReferencePolicyOption.GREEDY)
    private volatile @Nullable ChangeStore changes;

    /** An Object, because the package of its type may be absent. */
    @Reference(service = ConfigurationAdmin.class, cardinality = ReferenceCardinality.OPTIONAL)
    private volatile @Nullable Object configurationAdmin;

    /** Creates the component. */
    @Activate
    public FrameworkServices(BundleContext context) {
        this.context = context;
    }

    @Reference(name = "launchers", cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addLauncher(SandboxLauncher launcher) {
        launchers.add(launcher);
    }

    void removeLauncher(SandboxLauncher launcher) {
        launchers.remove(launcher);
    }

    @Reference(name = "backends", cardinality = ReferenceCardinality.MULTIPLE, policy = ReferencePolicy.DYNAMIC)
    void addBackend(SandboxBackend backend) {
        backends.add(backend);
    }

    void removeBackend(SandboxBackend backend) {
        backends.remove(backend);
    }

    @Override
    public SandboxLauncher launcher() {
        return launcher(selected()
                .orElseThrow(() -> new IllegalStateException("no backend is running; cage:backends says why")));
    }

    @Override
    public SandboxLauncher launcher(String backend) {
        for (SandboxLauncher launcher : launchers) {
            if (launcher.backend().name().equals(backend)) {
                return launcher;
            }
        }
        List<String> installed = backends().stream().map(SandboxBackend::name).toList();
        throw new IllegalArgumentException(
                installed.contains(backend)
                        ? "the backend " + backend + " is not usable; cage:backends says why"
                        : "unknown backend \"" + backend + "\"; installed: " + installed);
    }

    @Override
    public List<SandboxBackend> backends() {
        return backends.stream()
                .sorted(Comparator.comparing(SandboxBackend::name))
                .toList();
    }

    @Override
    public Optional<String> selected() {
        return Optional.ofNullable(context.getServiceReference(SandboxLauncher.class))
                .map(best -> String.valueOf(best.getProperty(SandboxBackend.NAME_PROPERTY)));
    }

    @Override
    public void select(String backend) throws IOException, InterruptedException {
        launcher(backend);
        PreferredBackend.store(required(configurationAdmin, "Configuration Admin"), backend);
        // Configuration Admin tells the backends on a thread of its own.
        long deadline = System.nanoTime() + SWITCH_PATIENCE.toNanos();
        while (!selected().equals(Optional.of(backend))) {
            if (System.nanoTime() - deadline > 0) {
                throw new IOException("the configuration names " + backend + ", but it has not taken over");
            }
            Thread.sleep(5);
        }
    }

    @Override
    public ProfileFormat profiles() {
        return required(profiles, "the bundle cage.profile");
    }

    @Override
    public RootCache roots() {
        return required(roots, "the bundle cage.archive");
    }

    @Override
    public ImageStore images() {
        return required(images, "the bundle cage.image");
    }

    @Override
    public ChangeStore changes() {
        return required(changes, "the bundle cage.core");
    }

    private static <T> T required(@Nullable T service, String provider) {
        if (service == null) {
            throw new IllegalStateException("this needs " + provider + ", which is not running");
        }
        return service;
    }
}
