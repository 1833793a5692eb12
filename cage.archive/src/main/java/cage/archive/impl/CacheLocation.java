package cage.archive.impl;

import cage.api.HostPath;
import cage.api.folders.UserFolders;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where the cache is, and the remedy when that folder cannot be used. */
final class CacheLocation {
    static final String PROPERTY = "cage.archive.dir";

    private static final String REMEDY =
            "; set XDG_CACHE_HOME or the system property " + PROPERTY + " to a folder of your own";

    private CacheLocation() {}

    /** Returns the cache's folder, which need not exist. It is never the chosen one itself, which may hold more. */
    static Path choose(@Nullable String chosen, Map<String, String> env) throws IOException {
        return chosen == null || chosen.isEmpty()
                ? UserFolders.forCache("roots", env).get(0)
                : HostPath.of(chosen + "/roots").toPath();
    }

    static void create(Path folder) throws IOException {
        try {
            UserFolders.create(folder);
        } catch (IOException e) {
            throw new IOException("cannot create the cache " + folder + ": " + ArchiveRoots.reason(e) + REMEDY, e);
        }
    }

    /** Returns the real path. */
    static Path requirePrivate(Path folder) throws IOException {
        return UserFolders.realIfPrivate(folder)
                .orElseThrow(() -> new IOException("another user owns or can write the cache " + folder + REMEDY));
    }
}
