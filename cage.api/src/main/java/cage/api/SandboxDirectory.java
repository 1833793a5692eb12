package cage.api;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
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

    /**
     * Waits for the sandbox that holds a name to end, and returns its outcome. If none holds it, this returns that of the
     * last one that did, from {@link #ended()}.
     */
    default Outcome await(String name) throws SandboxException, InterruptedException {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement await");
    }

    /** Like {@link #await(String)}, but returns empty, and kills nothing, if the sandbox still runs after that time. */
    default Optional<Outcome> await(String name, Duration timeout) throws SandboxException, InterruptedException {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement await");
    }

    /** Returns the sandboxes that ended recently, the latest first. */
    default List<SandboxInfo> ended() throws SandboxException {
        return List.of();
    }
}
