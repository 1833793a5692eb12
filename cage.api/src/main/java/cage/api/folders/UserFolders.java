package cage.api.folders;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.HostPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Where cage's modules keep a user's files, such as unpacked roots and kept changes. Whoever can write to such a folder
 * chooses what sandboxes run and what is applied, so reach one through {@link #realIfPrivate}.
 */
public final class UserFolders {
    private static final int WRITABLE_BY_OTHERS = 0022;

    private UserFolders() {}

    /**
     * Returns the folders for files that can be made again, the best first: {@code $XDG_CACHE_HOME/cage/NAME} if that
     * would be in a folder of the caller's, and {@code /var/tmp/cage-NAME-UID}. They need not exist.
     *
     * @param env the caller's variables
     */
    public static List<Path> forCache(String name, Map<String, String> env) throws IOException {
        return candidates("XDG_CACHE_HOME", ".cache", name, env);
    }

    /** Like {@link #forCache}, with {@code $XDG_STATE_HOME}, for files that cannot be made again. */
    public static List<Path> forState(String name, Map<String, String> env) throws IOException {
        return candidates("XDG_STATE_HOME", ".local/state", name, env);
    }

    /** Creates a folder and its missing parents, with rights for the caller alone. What exists is left as it is. */
    public static void create(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
    }

    /**
     * Returns the real path, if the caller owns it and nobody else can write to it. In a shared folder another user
     * may have taken the name first, also with a link, so a link must be the caller's too.
     *
     * @throws java.nio.file.NoSuchFileException if it does not exist
     */
    public static Optional<Path> realIfPrivate(Path path) throws IOException {
        Path real = path.toRealPath();
        int caller = callerUid();
        boolean own = owner(path, NOFOLLOW_LINKS) == caller
                && owner(real) == caller
                && ((int) Files.getAttribute(real, "unix:mode") & WRITABLE_BY_OTHERS) == 0;
        return own ? Optional.of(real) : Optional.empty();
    }

    /** Returns the uid that owns what this JVM creates. */
    public static int callerUid() throws IOException {
        return owner(Path.of("/proc/self"));
    }

    private static List<Path> candidates(String variable, String inHome, String name, Map<String, String> env)
            throws IOException {
        String base = env.getOrDefault(variable, "");
        if (!base.startsWith("/")) {
            base = env.getOrDefault("HOME", System.getProperty("user.home", "?")) + "/" + inHome;
        }
        int caller = callerUid();
        Path usual = HostPath.of(base + "/cage/" + name).toPath();
        Path shared = Path.of("/var/tmp/cage-" + name + "-" + caller);
        // A service may have no home, and under sudo the variables can name another user's.
        return base.startsWith("/") && ownerOfNearest(usual) == caller ? List.of(usual, shared) : List.of(shared);
    }

    private static int ownerOfNearest(Path path) throws IOException {
        Path parent = path.getParent();
        return parent == null || Files.exists(path) ? owner(path) : ownerOfNearest(parent);
    }

    private static int owner(Path path, LinkOption... options) throws IOException {
        return (int) Files.getAttribute(path, "unix:uid", options);
    }
}
