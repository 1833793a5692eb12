package cage.api;

import org.osgi.annotation.versioning.ProviderType;

/** A way to launch sandboxes. In OSGi it is a service even where it does not work, so that it can say why. */
@ProviderType
public interface SandboxBackend {
    /** The service property that holds a backend's name, and the system property that picks the default backend. */
    String NAME_PROPERTY = "cage.backend";

    /** Returns the name, such as {@code helper} or {@code jnr}. */
    String name();

    /**
     * Tries what this host allows by launching real sandboxes, with each isolation. The checks that are required are
     * those of the JVM's default isolation. Blocks, usually for well under a second.
     */
    Diagnosis diagnose();

    /** Like {@link #diagnose()}, for policies that name this isolation. */
    default Diagnosis diagnose(Isolation isolation) {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement diagnose(Isolation)");
    }
}
