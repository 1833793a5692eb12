package cage.archive.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.HostPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where the cache is, and whether it is the caller's alone: whoever can write there chooses what sandboxes run. */
final class CacheLocation {
    static final String PROPERTY = "cage.archive.dir";

    private static final String REMEDY =
            "; set XDG_CACHE_HOME or the system property " + PROPERTY + " to a folder of your own";

    private CacheLocation() {}

    /** Returns the cache's folder, which need not exist. It is never the chosen one itself, which may hold more. */
    static Path choose(@Nullable String chosen, Map<String, String> env) throws IOException {
        if (chosen != null && !chosen.isEmpty()) {
            return HostPath.of(chosen + "/roots").toPath();
        }
        String cache = env.getOrDefault("XDG_CACHE_HOME", "");
        if (!cache.startsWith("/")) {
            cache = env.getOrDefault("HOME", System.getProperty("user.home")) + "/.cache";
        }
        Path usual = HostPath.of(cache + "/cage/roots").toPath();
        // A service may have no home, and under sudo the variables can name another user's.
        return cache.startsWith("/") && owner(existingPart(usual)) == caller()
                ? usual
                : Path.of("/var/tmp/cage-roots-" + caller());
    }

    static void create(Path folder) throws IOException {
        try {
            if (!Files.isDirectory(folder)) {
                Files.createDirectories(
                        folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            }
        } catch (IOException e) {
            throw new IOException("cannot create the cache " + folder + ": " + ArchiveRoots.reason(e) + REMEDY, e);
        }
    }

    /** Returns the real path. In a shared folder another user may have taken the name first, also with a link. */
    static Path requirePrivate(Path folder) throws IOException {
        Path real = folder.toRealPath();
        int caller = caller();
        if (owner(folder, NOFOLLOW_LINKS) != caller
                || owner(real) != caller
                || ((int) Files.getAttribute(real, "unix:mode") & 0022) != 0) {
            throw new IOException("another user owns or can write the cache " + folder + REMEDY);
        }
        return real;
    }

    private static Path existingPart(Path path) {
        Path parent = path.getParent();
        return parent == null || Files.exists(path) ? path : existingPart(parent);
    }

    private static int caller() throws IOException {
        return owner(Path.of("/proc/self"));
    }

    private static int owner(Path path, LinkOption... options) throws IOException {
        return (int) Files.getAttribute(path, "unix:uid", options);
    }
}
