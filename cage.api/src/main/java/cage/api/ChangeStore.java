package cage.api;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.osgi.annotation.versioning.ProviderType;

/**
 * This user's kept {@link Changes}, which outlive their JVM and a reboot. It is a service in OSGi, and
 * {@link Cage#changeStore()} outside.
 */
@ProviderType
public interface ChangeStore {
    /** One kept set of changes. */
    @ProviderType
    interface Entry {
        /** Returns the name that {@link ChangeStore#open} takes. */
        String name();

        /** Returns the host's folders that it changes, or none if this release cannot read the set. */
        List<Path> folders();

        /** Returns the present size of its files and checkpoints in bytes. */
        long size();

        /** Returns when its command started, or for a workspace its first one. */
        Instant started();

        /** Returns the name of the sandbox that runs in it now. */
        default Optional<String> holder() {
            return Optional.empty();
        }
    }

    /** Returns the kept sets, sorted by name, also those that are open. */
    List<Entry> list() throws IOException;

    /**
     * Opens a kept set, for this caller alone unless it is a workspace. Closing it keeps what was neither applied nor
     * discarded.
     *
     * @throws NoSuchSandboxException if nothing is kept under the name
     * @throws SandboxException if it is open elsewhere, damaged, or in the format of a later release
     */
    Changes open(String name) throws IOException;
}
