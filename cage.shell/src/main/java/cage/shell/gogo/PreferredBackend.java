package cage.shell.gogo;

import java.io.IOException;
import java.util.Dictionary;
import java.util.Hashtable;
import java.util.Objects;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;

/** The preferred backend in Configuration Admin. This class is loaded only where that is present. */
final class PreferredBackend {
    private static final String PID = "cage";
    private static final String KEY = "backend";
    /** Several bundles read the configuration, so it must not be bound to one. */
    private static final String ANY_BUNDLE = "?";

    private PreferredBackend() {}

    @SuppressWarnings("JdkObsolete") // The service takes a Dictionary.
    static void store(Object admin, String backend) throws IOException {
        Configuration configuration = ((ConfigurationAdmin) admin).getConfiguration(PID, ANY_BUNDLE);
        Dictionary<String, Object> properties =
                Objects.requireNonNullElseGet(configuration.getProperties(), Hashtable::new);
        properties.put(KEY, backend);
        configuration.update(properties);
    }
}
