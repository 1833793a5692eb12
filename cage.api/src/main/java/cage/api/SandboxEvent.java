package cage.api;

import java.util.Optional;
import org.osgi.annotation.versioning.ProviderType;

/** The launch that a {@link SandboxListener} hears of. */
@ProviderType
public interface SandboxEvent {
    /** Returns the sandbox's name. */
    String name();

    /** Returns the name of the backend. */
    String backend();

    /** Returns the policy. */
    SandboxPolicy policy();

    /** Returns the main command, or empty for a sandbox that was opened without one. */
    Optional<Command> command();
}
