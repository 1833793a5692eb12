package cage.core.bootstrap;

import cage.api.ImageStore;
import cage.api.ProfileFormat;
import cage.api.RootCache;
import cage.api.SandboxListener;
import cage.core.spi.Extensions;
import cage.core.spi.Gateway;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Listeners and the optional modules outside OSGi. Each kind is looked up once, when it is first needed. */
final class Providers implements Extensions {
    private static final Logger LOG = LoggerFactory.getLogger(Providers.class);

    private static final class Listeners {
        static final List<SandboxListener> ALL = load(SandboxListener.class);
    }

    private static final class Caches {
        static final List<RootCache> ALL = load(RootCache.class);
    }

    private static final class ImageStores {
        static final List<ImageStore> ALL = load(ImageStore.class);
    }

    private static final class Gateways {
        static final List<Gateway> ALL = load(Gateway.class);
    }

    private static final class Formats {
        static final Optional<ProfileFormat> FIRST =
                load(ProfileFormat.class).stream().findFirst();
    }

    @Override
    public List<SandboxListener> listeners() {
        return Listeners.ALL;
    }

    @Override
    public Optional<RootCache> rootCache() {
        return Caches.ALL.stream().findFirst();
    }

    @Override
    public Optional<ImageStore> imageStore() {
        return ImageStores.ALL.stream().findFirst();
    }

    @Override
    public Optional<ProfileFormat> profileFormat() {
        return Formats.FIRST;
    }

    @Override
    public Optional<Gateway> gateway() {
        return Gateways.ALL.stream().findFirst();
    }

    private static <T> List<T> load(Class<T> type) {
        List<T> providers = new ArrayList<>();
        Iterator<T> found =
                ServiceLoader.load(type, Providers.class.getClassLoader()).iterator();
        // A broken provider is passed over, but a loader need not get past it.
        for (int errors = 0; errors < 100; ) {
            try {
                if (!found.hasNext()) {
                    break;
                }
                providers.add(found.next());
            } catch (ServiceConfigurationError e) {
                LOG.warn("A provider of {} cannot be loaded", type.getName(), e);
                errors++;
            }
        }
        return List.copyOf(providers);
    }
}
