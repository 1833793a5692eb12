package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.SandboxException;
import cage.core.spi.Threads;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Reads stores of certificates where a sandbox will find them. Links are followed through its mounts, never to the host. */
final class TrustView {
    private static final int MOST_LINKS = 40;
    private static final int MOST_NAMES = 1024;

    /** Far more than a real root needs, and an end to the work that a hostile one can make. */
    private static final int MOST_LOOKUPS = 50_000;

    /**
     * A file that the sandbox can read.
     *
     * @param path the sandbox's, without links
     * @param coverable false in a folder that the policy gives the command to write to
     */
    record Store(String path, TrustFile file, boolean coverable) {}

    private final List<MountEntry> mounts;
    private int links;
    private int lookups;

    TrustView(List<MountEntry> mounts) {
        this.mounts = mounts;
    }

    /** Returns the path without links, or null if it leads nowhere. */
    @Nullable
    String resolve(String path) {
        links = 0;
        try {
            return walk("", path);
        } catch (IOException | InvalidPathException e) {
            return null;
        }
    }

    /** Takes a path without links. Returns null unless that is a regular file of a sensible size. */
    @Nullable
    Store read(@Nullable String path) throws SandboxException {
        MountEntry mount = path == null ? null : mountOf(path);
        if (path == null || mount == null) {
            return null;
        }
        if (mount.kind() == Protocol.MOUNT_FILE && mount.target().equals(path)) {
            return new Store(path, new TrustFile(mount.content()), true);
        }
        boolean coverable = mount.has(Protocol.ENTRY_ROOT_PART)
                || (mount.kind() == Protocol.MOUNT_BIND && mount.has(Protocol.ENTRY_READ_ONLY));
        Path found = readableFile(mount, path);
        TrustFile file = found == null ? null : TrustFile.read(found, Threads.PATIENCE);
        return file == null ? null : new Store(path, file, coverable);
    }

    private static @Nullable Path readableFile(MountEntry mount, String path) {
        try {
            Path file = onHost(mount, path);
            if (file == null) {
                return null;
            }
            PosixFileAttributes status =
                    Files.readAttributes(file, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
            // Only in what the policy names does the command have its caller's rights.
            boolean readable = (mount.flags() & Protocol.ENTRY_CALLERS) != 0
                    || status.permissions().contains(PosixFilePermission.OTHERS_READ);
            return status.isRegularFile() && status.size() <= TrustFile.LONGEST && readable ? file : null;
        } catch (IOException | InvalidPathException e) {
            return null;
        }
    }

    /** Returns whether a path leads to anything but a folder that is seen to be empty. */
    boolean hasContent(String place) {
        String path = resolve(place);
        MountEntry mount = path == null ? null : mountOf(path);
        try {
            Path found = path == null || mount == null ? null : onHost(mount, path);
            return found != null
                    && !(Files.isDirectory(found)
                            && Files.isReadable(found)
                            && list(place).isEmpty());
        } catch (IOException | InvalidPathException e) {
            return false;
        }
    }

    /** Returns the paths of a folder's entries, or of as many as can be of use. */
    List<String> list(String folder) {
        String path = resolve(folder);
        MountEntry mount = path == null ? null : mountOf(path);
        Set<String> names = new TreeSet<>();
        try {
            Path found = path == null || mount == null ? null : onHost(mount, path);
            if (found == null || !Files.isDirectory(found)) {
                return List.of();
            }
            // With the dot, a FIFO that was swapped in fails to open, and does not block.
            try (DirectoryStream<Path> entries = Files.newDirectoryStream(found.resolve("."))) {
                for (Path entry : entries) {
                    if (names.add(path + "/" + entry.getFileName()) && names.size() == MOST_NAMES) {
                        break;
                    }
                }
            }
        } catch (IOException | InvalidPathException | DirectoryIteratorException e) {
            return List.of();
        }
        return new ArrayList<>(names);
    }

    private String walk(String folder, String path) throws IOException {
        String at = path.startsWith("/") ? "" : folder;
        for (String name : path.split("/", -1)) {
            if (name.equals("..")) {
                at = at.substring(0, Math.max(at.lastIndexOf('/'), 0));
            } else if (!name.isEmpty() && !name.equals(".")) {
                String link = linkAt(at + "/" + name);
                if (++lookups > MOST_LOOKUPS || (link != null && ++links > MOST_LINKS)) {
                    throw new IOException("too many links");
                }
                at = link == null ? at + "/" + name : walk(at, link);
            }
        }
        return at;
    }

    private @Nullable String linkAt(String path) throws IOException {
        MountEntry mount = mountOf(path);
        if (mount == null || mount.target().equals(path)) {
            return mount != null && mount.kind() == Protocol.MOUNT_SYMLINK ? mount.text() : null;
        }
        Path file = onHost(mount, path);
        if (file == null || !Files.exists(file, LinkOption.NOFOLLOW_LINKS)) {
            if (mounts.stream().noneMatch(other -> other.isAtOrBeneath(path))) {
                throw new IOException("nothing is there");
            }
            return null;
        }
        return Files.isSymbolicLink(file) ? Files.readSymbolicLink(file).toString() : null;
    }

    /** A later entry hides an earlier one. */
    private @Nullable MountEntry mountOf(String path) {
        for (int i = mounts.size() - 1; i >= 0; i--) {
            String target = mounts.get(i).target();
            int kind = mounts.get(i).kind();
            boolean seenThrough =
                    kind == Protocol.MOUNT_FOLDER || (mounts.get(i).isCover() && kind != Protocol.MOUNT_HIDDEN);
            if (!seenThrough
                    && path.startsWith(target)
                    && (path.length() == target.length() || path.charAt(target.length()) == '/')) {
                return mounts.get(i);
            }
        }
        return null;
    }

    /** The links in a mount's source are the host's own. */
    private static @Nullable Path onHost(MountEntry mount, String path) throws IOException {
        HostPath source = mount.host();
        if (source == null) {
            return null;
        }
        return path.equals(mount.target())
                ? source.toPath().toRealPath()
                : source.toPath().resolve(path.substring(mount.target().length() + 1));
    }
}
