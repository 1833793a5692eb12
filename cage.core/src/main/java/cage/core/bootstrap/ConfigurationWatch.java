package cage.core.bootstrap;

import cage.api.Ceiling;
import java.io.Closeable;
import java.io.IOException;
import java.util.Collections;
import java.util.Dictionary;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.osgi.framework.BundleContext;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;
import org.osgi.framework.ServiceRegistration;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;
import org.osgi.service.cm.SynchronousConfigurationListener;

/** The configurations that can hold or name a ceiling. Only this class uses the types of Configuration Admin. */
final class ConfigurationWatch implements Closeable {
    /** Also those that are aimed at one bundle, and those that Karaf makes of a file such as cage.ceiling-site.cfg. */
    private static final String FILTER =
            "(|(service.pid=%1$s)(service.pid=%1$s|*)(service.factoryPid=%1$s)".formatted(Ceiling.PROPERTY)
                    + "(service.pid=%1$s)(service.pid=%1$s|*))".formatted(BackendComponent.PID);

    /** Karaf reads a file as Latin-1, and takes the mark for the start of a key, even on a comment's line. */
    private static final String BYTE_ORDER_MARK = "\u00EF\u00BB\u00BF";

    private static final Pattern MARKED_COMMENT = Pattern.compile(BYTE_ORDER_MARK + "([#!].*)?");
    private static final int ATTEMPTS = 3;

    private final BundleContext context;
    private final ServiceRegistration<?> listener;

    /** Runs {@code changed} after each change of such a configuration, before the call that made it returns. */
    ConfigurationWatch(BundleContext context, Runnable changed) {
        this.context = context;
        SynchronousConfigurationListener onEvent = event -> {
            if (Objects.requireNonNullElse(event.getFactoryPid(), event.getPid())
                    .startsWith(BackendComponent.PID)) {
                changed.run();
            }
        };
        listener = context.registerService(SynchronousConfigurationListener.class, onEvent, null);
    }

    /** Returns the properties by PID, or nothing if a service has gone meanwhile. */
    Optional<Map<String, Map<String, Object>>> list(ServiceReference<?>[] admins)
            throws IOException, InvalidSyntaxException {
        Map<String, Map<String, Object>> found = new TreeMap<>();
        for (ServiceReference<?> reference : admins) {
            ConfigurationAdmin admin = (ConfigurationAdmin) context.getService(reference);
            if (admin == null) {
                return Optional.empty();
            }
            try {
                found.putAll(list(admin, ATTEMPTS));
            } finally {
                context.ungetService(reference);
            }
        }
        return Optional.of(found);
    }

    private Map<String, Map<String, Object>> list(ConfigurationAdmin admin, int attempts)
            throws IOException, InvalidSyntaxException {
        Map<String, Map<String, Object>> found = new HashMap<>();
        try {
            for (Configuration configuration :
                    Objects.requireNonNullElse(admin.listConfigurations(FILTER), new Configuration[0])) {
                // Plugins put in the values of variables, as they do for any other bundle.
                found.put(configuration.getPid(), copy(configuration.getProcessedProperties(listener.getReference())));
            }
            return found;
        } catch (IllegalStateException e) {
            // One of them was deleted after it had been listed.
            if (attempts == 1) {
                throw e;
            }
            return list(admin, attempts - 1);
        }
    }

    /** Arrays become lists, which can be compared. */
    private static Map<String, Object> copy(Dictionary<String, Object> properties) {
        Map<String, Object> copy = new HashMap<>();
        for (String key : Collections.list(properties.keys())) {
            Object value = properties.get(key);
            if (!MARKED_COMMENT.matcher(key).matches()) {
                copy.put(key.replace(BYTE_ORDER_MARK, ""), value instanceof Object[] values ? List.of(values) : value);
            }
        }
        return copy;
    }

    @Override
    public void close() {
        listener.unregister();
    }
}
