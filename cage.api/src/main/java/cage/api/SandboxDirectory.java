package cage.api;

import java.util.List;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Finds and controls this user's sandboxes by name, whichever JVM or backend started them.
 *
 * <p>No method hangs on a stopped supervisor. Each that takes a name throws {@link NoSuchSandboxException} if no
 * sandbox of this user holds it.
 */
@ProviderType
public interface SandboxDirectory {
    /** Returns the live sandboxes, sorted by name. */
    List<SandboxInfo> list() throws SandboxException;

    /** Describes one sandbox. */
    SandboxInfo inspect(String name) throws SandboxException;

    /** Sends one SIGTERM to the sandbox's command, which may trap or ignore it, and returns at once. */
    void terminate(String name) throws SandboxException;

    /** Kills a sandbox. Returns when the name is free and no program of the sandbox is alive. */
    void kill(String name) throws SandboxException;

    /** Runs a further command in a sandbox, as {@link SandboxProcess#exec} does. */
    SandboxProcess exec(String name, Command command) throws SandboxException;
}
