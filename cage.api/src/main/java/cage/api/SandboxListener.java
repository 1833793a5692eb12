package cage.api;

import java.util.ServiceLoader;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * Hears of this JVM's sandboxes. Register it as a service in OSGi, or as a {@link ServiceLoader} provider outside.
 *
 * <p>Calls come in order on a thread of the backend, never on the launching thread, so a slow or throwing listener
 * harms no launch. Events are dropped, with a warning, while 10,000 wait. A sandbox that has started gets
 * either {@link #ended} or {@link #detached}.
 */
@ConsumerType
public interface SandboxListener {
    /** The command is executing. */
    default void started(SandboxEvent event) {}

    /** A launch, or the preparing of a pool, threw {@code failure}. A refusal is a {@link CeilingException}. */
    default void failed(SandboxEvent event, SandboxException failure) {}

    /**
     * A connection through a filtered network has ended, or was refused. These come between {@link #started} and
     * {@link #ended}, and are the first to be dropped.
     */
    default void connection(SandboxEvent event, Connection connection) {}

    /** A sandbox that had started has ended. */
    default void ended(SandboxEvent event, Outcome outcome) {}

    /**
     * This JVM no longer follows a sandbox: it was detached, or outlived its handle or its bundle. Its end is not heard
     * here, and {@link SandboxDirectory#await(String)} tells it.
     */
    default void detached(SandboxEvent event) {}

    /** A further command is executing. */
    default void execStarted(SandboxEvent event) {}

    /** A further command could not be started, or was refused. */
    default void execFailed(SandboxEvent event, SandboxException failure) {}

    /** A further command that had started has ended. */
    default void execEnded(SandboxEvent event, Outcome outcome) {}
}
