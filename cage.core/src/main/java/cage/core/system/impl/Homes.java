package cage.core.system.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.HostPath;
import cage.core.host.SystemProperties;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * The folders in which a user's trees may be kept. Whoever can write to one chooses what sandboxes run. None is in the
 * user's home, because a sandbox can read the path of a bind in its mount table.
 *
 * @param folders in the order of preference; they need not exist
 */
public record Homes(List<Path> folders, long uid) {
    private static final int PRIVATE_FOLDER = 0040700;
    private static final int TYPE_AND_RIGHTS = 0170777;

    /**
     * Returns this user's.
     *
     * @param outerUid who the user is in the user namespace above, since anyone can be root in one of their own
     */
    public static Homes of(long uid, long outerUid) {
        String name = "cage-system-".concat(Long.toString(outerUid));
        Optional<String> chosen = SystemProperties.systemFolder();
        List<Path> folders = chosen.isEmpty()
                ? List.of(Path.of("/var/tmp", name), Path.of("/dev/shm", name))
                : List.of(HostPath.of(chosen.get()).toPath().resolve(name));
        return new Homes(folders, uid);
    }

    /** Returns those that a folder holds, each with its path from there. The folder may be a second mount. */
    public Map<Path, Path> heldBy(Path folder) throws IOException {
        Map<Path, Path> found = new TreeMap<>();
        for (Path home : folders) {
            Path parent = home.getParent();
            Path real = parent != null && parent.toFile().isDirectory() ? parent.toRealPath() : null;
            for (Path above = real; real != null && above != null; above = above.getParent()) {
                if (Files.isSameFile(above, folder)) {
                    found.put(home, above.relativize(real.resolve(home.getFileName())));
                }
            }
        }
        return found;
    }

    /** Creates the folder if it is missing, and returns whether it is the user's alone. */
    public boolean claim(Path home) {
        if (isOwn(home)) {
            return true;
        }
        try {
            Files.createDirectory(
                    home, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        } catch (IOException e) {
            // The place is read-only, or someone was first: this user's other JVM, or a stranger.
        }
        return isOwn(home);
    }

    /** In a user namespace, all unmapped owners look like one uid, so the kernel is asked as well. */
    boolean isOwn(Path home) {
        try {
            Map<String, Object> status = Files.readAttributes(home, "unix:uid,mode", NOFOLLOW_LINKS);
            return Integer.valueOf((int) uid).equals(status.get("uid"))
                    && status.get("mode") instanceof Integer mode
                    && (mode & TYPE_AND_RIGHTS) == PRIVATE_FOLDER
                    && home.toFile().canExecute();
        } catch (IOException e) {
            return false;
        }
    }
}
