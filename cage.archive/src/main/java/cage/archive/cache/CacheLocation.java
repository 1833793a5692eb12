package cage.archive.cache;

import cage.api.HostPath;
import cage.api.folders.UserFolders;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where a cache is, and the remedy when that folder cannot be used.
 *
 * @param name the name of its folder
 * @param property the system property that chooses the folder above it
 */
public record CacheLocation(String name, String property) {
    /** Returns the cache's folder, which need not exist. It is never the chosen one itself, which may hold more. */
    public Path choose(@Nullable String chosen, Map<String, String> env) throws IOException {
        return chosen == null || chosen.isEmpty()
                ? UserFolders.forCache(name, env).get(0)
                : HostPath.of(chosen + "/" + name).toPath();
    }

    /** Creates the folder if it is missing. */
    public void create(Path folder) throws IOException {
        try {
            UserFolders.create(folder);
        } catch (IOException e) {
            throw new IOException("cannot create the cache " + folder + ": " + CacheErrors.reason(e) + remedy(), e);
        }
    }

    /** Returns the real path. */
    public Path requirePrivate(Path folder) throws IOException {
        return UserFolders.realIfPrivate(folder)
                .orElseThrow(() -> new IOException("another user owns or can write the cache " + folder + remedy()));
    }

    private String remedy() {
        return "; set XDG_CACHE_HOME or the system property " + property + " to a folder of your own";
    }
}
