package cage.core.system.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.HostPath;
import cage.api.SandboxException;
import cage.core.host.Host;
import cage.core.host.SystemProperties;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * The folders in which a user's trees, private folders or records may be kept. Whoever can write to one chooses what sandboxes run. None is in the
 * user's home, because a sandbox can read the path of a bind in its mount table.
 *
 * @param folders in the order of preference; they need not exist
 */
public record Homes(List<Path> folders, long uid) {
    private static final int PRIVATE_FOLDER = 0040700;
    private static final int TYPE_AND_RIGHTS = 0170777;
    private static final int PASSAGE = 0011;
    private static final Set<PosixFilePermission> PASSABLE = PosixFilePermissions.fromString("rwx--x--x");

    /**
     * A folder above a home.
     *
     * @param folder its identity, which a second mount of it has too
     * @param way the path from it to the home
     */
    public record Holder(Object folder, Path home, Path way) {}

    /**
     * Returns those for this user's prepared trees.
     *
     * @param outerUid who the user is in the user namespace above, since anyone can be root in one of their own
     */
    public static Homes of(long uid, long outerUid) {
        return of("cage-system-".concat(Long.toString(outerUid)), uid, Path.of("/var/tmp"), Path.of("/dev/shm"));
    }

    /** Returns those for the private folders of sandboxes without namespaces. Programs are run from these. */
    public static Homes ofPrivateFolders(long uid, long outerUid) {
        return anywhere("cage-private-".concat(Long.toString(outerUid)), uid);
    }

    /** Returns those for the records of how this user's sandboxes ended. Only the first that can be claimed is used. */
    public static Homes ofHistory() throws SandboxException {
        Host host = Host.current();
        return anywhere("cage-history-".concat(Long.toString(host.uids().outside(host.uid()))), host.uid());
    }

    private static Homes anywhere(String name, long uid) {
        return of(
                name,
                uid,
                Path.of("/var/tmp"),
                SystemProperties.temporaryFolder().toAbsolutePath(),
                Path.of("/dev/shm"));
    }

    private static Homes of(String name, long uid, Path... usual) {
        Optional<String> chosen = SystemProperties.systemFolder();
        List<Path> folders = new ArrayList<>();
        for (Path parent : chosen.isEmpty()
                ? List.of(usual)
                : List.of(HostPath.of(chosen.get()).toPath())) {
            folders.add(parent.resolve(name));
        }
        return new Homes(List.copyOf(folders), uid);
    }

    /** Returns what is equal for all paths of a file. */
    public static Object identityOf(Path path) throws IOException {
        return Objects.requireNonNull(
                Files.readAttributes(path, BasicFileAttributes.class).fileKey());
    }

    /** Lets a root caller's command, which is another user, reach what it knows the name of. */
    public static void letThrough(Path home) throws IOException {
        if (!Files.getPosixFilePermissions(home).equals(PASSABLE)) {
            Files.setPosixFilePermissions(home, PASSABLE);
        }
    }

    /** Returns the folders above each. */
    public List<Holder> holders() throws IOException {
        List<Holder> found = new ArrayList<>();
        for (Path home : folders) {
            found.addAll(holdersOf(home));
        }
        return found;
    }

    /** Returns the folders above one. */
    public static List<Holder> holdersOf(Path home) throws IOException {
        List<Holder> found = new ArrayList<>();
        Path parent = home.getParent();
        Path real = parent != null && parent.toFile().isDirectory() ? parent.toRealPath() : null;
        for (Path above = real; real != null && above != null; above = above.getParent()) {
            found.add(new Holder(identityOf(above), home, above.relativize(real.resolve(home.getFileName()))));
        }
        return found;
    }

    /** Returns the first that can be claimed. */
    public Optional<Path> first() {
        for (Path home : folders) {
            if (claim(home)) {
                return Optional.of(home);
            }
        }
        return Optional.empty();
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
                    && (mode & TYPE_AND_RIGHTS & ~(uid == 0 ? PASSAGE : 0)) == PRIVATE_FOLDER
                    && home.toFile().canExecute();
        } catch (IOException e) {
            return false;
        }
    }
}
