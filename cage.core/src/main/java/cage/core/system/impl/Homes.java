package cage.core.system.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.HostPath;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The folders in which a user's trees may be kept. Whoever can write to one chooses what sandboxes run. None is in the
 * user's home, because a sandbox can read the path of a bind in its mount table.
 */
public final class Homes {
    private static final String PROPERTY = "cage.system.dir";
    private static final int PRIVATE_FOLDER = 0040700;
    private static final int TYPE_AND_RIGHTS = 0170777;

    private Homes() {}

    /** Returns them in the order of preference. They need not exist. */
    static List<Path> of(long uid) {
        String name = "cage-system-".concat(Long.toString(uid));
        String chosen = System.getProperty(PROPERTY, "");
        return chosen.isEmpty()
                ? List.of(Path.of("/var/tmp", name), Path.of("/dev/shm", name))
                : List.of(HostPath.of(chosen).toPath().resolve(name));
    }

    /** Returns the real paths of those that lie beneath a folder, which is given by its real path. */
    public static List<Path> beneath(Path folder, long uid) throws IOException {
        List<Path> found = new ArrayList<>();
        for (Path home : of(uid)) {
            Path parent = home.getParent();
            Path real = parent != null && parent.toFile().isDirectory() ? parent.toRealPath() : null;
            if (real != null && real.startsWith(folder)) {
                found.add(real.resolve(home.getFileName()));
            }
        }
        return found;
    }

    /** Creates the folder if it is missing, and returns whether it is the user's alone. */
    public static boolean claim(Path home, long uid) {
        if (isOwn(home, uid)) {
            return true;
        }
        try {
            Files.createDirectory(
                    home, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        } catch (IOException e) {
            // The place is read-only, or someone was first: this user's other JVM, or a stranger.
        }
        return isOwn(home, uid);
    }

    /** In a user namespace, all unmapped owners look like one uid, so the kernel is asked as well. */
    static boolean isOwn(Path home, long uid) {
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
