package cage.core.bootstrap;

import cage.api.Ceiling;
import cage.api.Text;
import cage.core.ceiling.impl.CeilingSource;
import cage.core.ceiling.impl.Ceilings;
import cage.core.host.SystemProperties;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.osgi.framework.AllServiceListener;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceEvent;
import org.osgi.framework.ServiceReference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells a backend of the ceilings that a framework has: in its properties, and in Configuration Admin.
 *
 * <p>Declarative Services would deliver a configuration late, only to the bundle that it is bound to, and not at all
 * before Configuration Admin has started, and each of these would let a launch through. So the configurations are
 * listed, in the thread that changes them. They stay in force while Configuration Admin is away, and a backend that
 * starts without it learns from a mark in the core's data area that there were some.
 */
final class FrameworkCeilings implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(FrameworkCeilings.class);
    private static final String ADMIN = "org.osgi.service.cm.ConfigurationAdmin";

    private final BundleContext context;
    private final Ceilings ceilings;
    private final List<CeilingSource> ofProperty;
    private final @Nullable File mark =
            FrameworkUtil.getBundle(FrameworkCeilings.class).getDataFile("ceiling-is-configured");
    private final AllServiceListener arrivals = this::serviceChanged;

    /** No lock is held in a call of Configuration Admin. Of two listings, the one that began later counts. */
    private final AtomicLong listings = new AtomicLong();

    private long latestListing;
    private Map<Object, CeilingSource> known = Map.of();
    private @Nullable ConfigurationWatch watch;
    private boolean closed;

    FrameworkCeilings(BundleContext context, Ceilings ceilings) {
        this.context = context;
        this.ceilings = ceilings;
        // A framework answers with the system property if it has none of its own, and that one is followed anyway.
        ofProperty = Optional.ofNullable(context.getProperty(Ceiling.PROPERTY))
                .filter(name -> !SystemProperties.ceiling().equals(Optional.of(name)))
                .map(name -> CeilingSource.file(name, "the framework property " + Ceiling.PROPERTY))
                .stream()
                .toList();
        apply(mark != null && mark.exists() ? List.of(awaited(mark)) : List.of());
    }

    /** Reads the configurations, and follows them from now on. */
    void open() {
        try {
            context.addServiceListener(arrivals, "(objectClass=" + ADMIN + ")");
        } catch (InvalidSyntaxException e) {
            throw new AssertionError(e);
        }
        list();
    }

    @Override
    public void close() {
        context.removeServiceListener(arrivals);
        ConfigurationWatch last;
        synchronized (this) {
            closed = true;
            last = watch;
        }
        if (last != null) {
            last.close();
        }
    }

    private void serviceChanged(ServiceEvent event) {
        if (event.getType() == ServiceEvent.REGISTERED) {
            list();
        }
    }

    private void list() {
        long listing = listings.incrementAndGet();
        try {
            ServiceReference<?>[] admins = context.getAllServiceReferences(ADMIN, null);
            if (admins != null) {
                watch().list(admins).ifPresent(configurations -> adopt(listing, configurations));
            }
        } catch (IOException | InvalidSyntaxException | RuntimeException | LinkageError e) {
            refuse(listing, e);
        }
    }

    /** The package of Configuration Admin is imported dynamically, so its types must wait for its service. */
    private synchronized ConfigurationWatch watch() {
        if (closed) {
            throw new IllegalStateException("the backend has stopped");
        }
        if (watch == null) {
            watch = new ConfigurationWatch(context, this::list);
        }
        return watch;
    }

    private synchronized void adopt(long listing, Map<String, Map<String, Object>> configurations) {
        if (!isLatest(listing)) {
            return;
        }
        Map<Object, CeilingSource> earlier = known;
        known = new HashMap<>();
        List<CeilingSource> sources = new ArrayList<>();
        configurations.forEach((pid, properties) -> {
            if (!pid.equals(BackendComponent.PID) && !pid.startsWith(BackendComponent.PID + "|")) {
                sources.add(keep(earlier, properties, () -> CeilingSource.configuration(pid, properties)));
                return;
            }
            String name = Objects.toString(properties.get(Ceiling.PROPERTY), "").strip();
            if (!name.isEmpty()) {
                String namedBy = "the key " + Ceiling.PROPERTY + " of the configuration " + Text.printable(pid);
                sources.add(keep(earlier, List.of(pid, name), () -> CeilingSource.file(name, namedBy)));
            }
        });
        apply(sources);
        setMark(!sources.isEmpty());
    }

    /** A ceiling that has not changed keeps its identity, so that what was worked out from it is still of use. */
    private CeilingSource keep(Map<Object, CeilingSource> earlier, Object wording, Supplier<CeilingSource> fresh) {
        return known.computeIfAbsent(wording, key -> Objects.requireNonNullElseGet(earlier.get(key), fresh));
    }

    private synchronized void refuse(long listing, Throwable cause) {
        if (isLatest(listing)) {
            LOG.warn("Cannot ask Configuration Admin for a ceiling, so no launch is allowed", cause);
            apply(List.of(CeilingSource.unreadable("Configuration Admin cannot be asked for the configuration "
                    + Ceiling.PROPERTY + " (" + Text.printable(cause.toString())
                    + "); restart it, and let it share version 1.6 or later of org.osgi.service.cm with cage.core")));
        }
    }

    private boolean isLatest(long listing) {
        latestListing = Math.max(latestListing, listing);
        return !closed && listing == latestListing;
    }

    private void apply(List<CeilingSource> configured) {
        List<CeilingSource> all = new ArrayList<>(ofProperty);
        all.addAll(configured);
        ceilings.configure(all);
    }

    private void setMark(boolean wanted) {
        try {
            if (mark != null && wanted) {
                Files.write(mark.toPath(), new byte[0]);
            } else if (mark != null) {
                Files.deleteIfExists(mark.toPath());
            }
        } catch (IOException e) {
            LOG.warn("Cannot note in {} whether a ceiling is configured", mark, e);
        }
    }

    private static CeilingSource awaited(File mark) {
        return CeilingSource.unreadable("Configuration Admin had one when it was last seen, in the configuration "
                + Ceiling.PROPERTY + " or " + BackendComponent.PID + "; start it, or if it is gone for good, delete "
                + Text.printable(mark.getAbsolutePath()) + " and restart the backend");
    }
}
