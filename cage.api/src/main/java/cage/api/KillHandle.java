package cage.api;

import org.osgi.annotation.versioning.ProviderType;

/** The right to end one sandbox, from any thread. While it is reachable, a tied sandbox is not killed as abandoned. */
@ProviderType
public interface KillHandle {
    /** See {@link SandboxProcess#terminate()}. */
    void terminate();

    /** See {@link SandboxProcess#kill()}. */
    void kill();
}
