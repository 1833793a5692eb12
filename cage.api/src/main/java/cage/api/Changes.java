package cage.api;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.osgi.annotation.versioning.ProviderType;

/**
 * What an ended sandbox wrote to its copy-on-write folders. It owns the layers until it is closed.
 *
 * <p>After {@link #keep()} or any attempt to apply, the changes are <em>kept</em>: they stay in the {@link ChangeStore}
 * until each one has been applied or discarded.
 *
 * <p>Those of a {@linkplain SandboxPolicy.Builder#keepChanges workspace} are kept from the start. Such an object owns
 * nothing: each call sees the workspace as it is then, whether a sandbox runs in it or not, and any number of callers can
 * have one. Only applying and discarding changes need the sandbox to have ended. The workspace and its checkpoints
 * last until {@link #apply()} or {@link #discard()}.
 */
@ProviderType
public interface Changes extends Closeable {
    /**
     * Returns what was added, modified and removed, sorted by path. Applying does not shorten this list, but a set from
     * {@link ChangeStore#open} lists only what was left when it was opened, and a workspace what is left now.
     */
    List<Change> list() throws IOException;

    /**
     * Opens the new content of an added or modified regular file, also of one that {@link #since} has listed. It follows
     * no link.
     *
     * @param path a {@link Change#path()}
     */
    InputStream open(String path) throws IOException;

    /**
     * Makes the host's folders match, and returns once that is on disk. It checks everything first, never follows a link
     * out of a folder, and removes last. However it stops, no file is half-written, and it can be repeated here or,
     * through {@link ChangeStore#open}, in another JVM.
     *
     * @throws ChangeConflictException if the host changed one of the same files since the start
     * @throws RiskyChangeException if a change has a {@link Change#risk()} and is not trusted
     * @throws IOException on any other failure
     */
    void apply() throws IOException;

    /**
     * Applies some of the changes, as {@link #apply()} does, and keeps the rest. The new folders that hold them are made
     * too. A folder is removed or replaced only together with all that is in it, and a renamed file loses its old name
     * only together with getting the new one.
     */
    default void apply(Predicate<Change> which) throws IOException {
        throw new UnsupportedOperationException("apply a part");
    }

    /**
     * Returns the changes that an apply would now refuse because the host has changed their paths too, sorted by path.
     * After {@code discard(conflicts()::contains)} the rest can be applied.
     */
    default Set<Change> conflicts() throws IOException {
        throw new UnsupportedOperationException("conflicts");
    }

    /** Lets this object apply the risky changes that match, besides those trusted before. Returns this object. */
    default Changes trust(Predicate<Change> which) {
        throw new UnsupportedOperationException("trust");
    }

    /**
     * Keeps the changes, and returns once they are on disk. Idempotent.
     *
     * @return their name in the {@link ChangeStore}: the sandbox's, with {@code .2}, {@code .3} and so on if that is taken
     */
    default String keep() throws IOException {
        throw new UnsupportedOperationException("keep");
    }

    /**
     * Drops some of the changes, and those that cannot be applied without them: what is in a new folder, the removal of
     * a folder that would not be empty, and the loss of a renamed file's old name.
     */
    default void discard(Predicate<Change> which) throws IOException {
        throw new UnsupportedOperationException("discard a part");
    }

    /** Drops all that has not been applied, kept or not, and closes this object. */
    default void discard() throws IOException {
        close();
    }

    /**
     * Records the present state of a workspace, and returns once that is on disk. It copies only the files that changed
     * since the last checkpoint. Take it between steps: a file that is being written is recorded as far as it has got.
     *
     * @param label up to 200 characters. One that is in use is refused, unless a rollback has gone back past it.
     * @throws SandboxException if these changes are no workspace, or the store has no room
     */
    default void checkpoint(String label) throws IOException {
        throw new UnsupportedOperationException("checkpoint");
    }

    /** Returns the labels of the checkpoints, oldest first. */
    default List<String> checkpoints() throws IOException {
        return List.of();
    }

    /**
     * Returns the folders to the state of a checkpoint, and drops what was written since the last one. All checkpoints
     * stay, later ones too. A sandbox that runs goes on, and its processes see the files change.
     *
     * @throws SandboxException if no checkpoint has the label
     */
    default void rollback(String label) throws IOException {
        throw new UnsupportedOperationException("rollback");
    }

    /**
     * Returns what was added, modified and removed since a checkpoint, sorted by path. The changes have no
     * {@link Change#risk()}, since only those of {@link #list()} can be applied.
     *
     * @throws SandboxException if no checkpoint has the label
     */
    default List<Change> since(String label) throws IOException {
        throw new UnsupportedOperationException("since");
    }

    /**
     * Opens the content that a regular file had at a checkpoint.
     *
     * @param path the {@link Change#path()} of a modified or removed file that {@link #since} has listed
     */
    default InputStream openAt(String label, String path) throws IOException {
        throw new UnsupportedOperationException("openAt");
    }

    /** Drops all checkpoints, which frees their room in the store. The changes stay. */
    default void discardCheckpoints() throws IOException {}

    /** Discards the changes, unless they are kept. Idempotent. */
    @Override
    void close() throws IOException;
}
