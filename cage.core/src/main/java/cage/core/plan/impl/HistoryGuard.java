package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.SandboxException;
import cage.api.Text;
import cage.core.system.impl.Homes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Keeps commands from the records of how this user's sandboxes ended. */
final class HistoryGuard {
    /** Null if the user has no history folder. */
    private final @Nullable Object identity;

    private final List<Homes.Holder> holders;

    HistoryGuard() throws IOException {
        Path folder = Homes.ofHistory().first().orElse(null);
        identity = folder == null ? null : Homes.identityOf(folder);
        holders = folder == null ? List.of() : Homes.holdersOf(folder);
    }

    /**
     * Returns the path inside at which a source would show the records, which is to be covered.
     *
     * @param folder the source's identity, if it is a folder
     * @throws SandboxException if it is their folder or one of them, so that no cover would leave anything of it
     */
    Optional<String> shownBy(Path source, @Nullable Object folder, String target) throws SandboxException {
        if (identity != null && identity.equals(folder != null ? folder : parentOf(source))) {
            throw new SandboxException(Text.printable("cannot mount " + source
                    + ": it is cage's history of sandboxes, which no command may reach; leave it out"));
        }
        for (Homes.Holder holder : holders) {
            if (holder.folder().equals(folder)) {
                return Optional.of(target + "/" + HostPath.of(holder.way()));
            }
        }
        return Optional.empty();
    }

    /** The same for a given root. */
    Optional<String> shownByRoot(Path root) throws IOException {
        return Files.isDirectory(root) ? shownBy(root, Homes.identityOf(root), "") : Optional.empty();
    }

    /** Returns the identity of the folder that holds a file. The init reports one that is missing. */
    private static @Nullable Object parentOf(Path file) {
        try {
            return Homes.identityOf(file.toRealPath().resolveSibling("."));
        } catch (IOException e) {
            return null;
        }
    }
}
