package cage.api;

import java.util.ServiceLoader;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * Hears of this JVM's sandboxes. Register it as a service in OSGi, or as a {@link ServiceLoader} provider outside.
 *
 * <p>Calls come in order on a thread of the backend, never on the launching thread, so a slow or throwing listener
 * harms no launch. Events are dropped, with a warning, while 10,000 wait. The end of a sandbox that was detached, or
 * that outlived its handle, is not heard.
 */
@ConsumerType
public interface SandboxListener {
    /** The command is executing. */
    default void started(SandboxEvent event) {}

    /** A launch threw {@code failure}. */
    default void failed(SandboxEvent event, SandboxException failure) {}

    /**
     * A connection through a filtered network has ended, or was refused. These come between {@link #started} and
     * {@link #ended}, and are the first to be dropped.
     */
    default void connection(SandboxEvent event, Connection connection) {}

    /** A sandbox that had started has ended. */
    default void ended(SandboxEvent event, Outcome outcome) {}
}
