package cage.api;

import java.io.Closeable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Sandboxes that are set up ahead and wait for a command. Each is used once, so nothing passes from job to job.
 *
 * <p>The pool refills in the background, and an empty pool launches as {@link SandboxLauncher} does; the methods have
 * the same contract as there. Waiting sandboxes have no name, their limits have not started, and they end with the
 * JVM. One whose bind source has been replaced since is discarded unused.
 */
@ProviderType
public interface SandboxPool extends Closeable {
    /** Starts a command under a generated name. */
    SandboxProcess start(Command command) throws SandboxException;

    /** Starts a command under the given name. */
    SandboxProcess start(String name, Command command) throws SandboxException;

    /** Runs a command to its end and captures its output. */
    RunResult run(Command command) throws SandboxException, InterruptedException;

    /** Like {@link #run(Command)}, under the given name. */
    RunResult run(String name, Command command) throws SandboxException, InterruptedException;

    /** Returns how many sandboxes are waiting now. */
    int waiting();

    /** Returns how many launches so far found no usable sandbox waiting. */
    long misses();

    /** Ends the sandboxes that wait, and no others. A later launch throws {@link IllegalStateException}. */
    @Override
    void close();
}
