package cage.core.layer.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.util.EnumSet;
import java.util.Set;

/**
 * Changes what is beneath a folder of the host. It goes down one descriptor at a time and through no link, so even a link
 * that appears while it works leads nowhere. Paths are relative, and the empty one is the folder itself.
 */
final class HostFolder implements Closeable {
    private static final Path TOP = Path.of("");
    private static final Path HERE = Path.of(".");

    private final SecureDirectoryStream<Path> top;

    @SuppressWarnings("StreamResourceLeak") // close() closes it
    HostFolder(Path folder) throws IOException {
        top = (SecureDirectoryStream<Path>) Files.newDirectoryStream(folder);
    }

    static Path parentOf(Path path) {
        Path parent = path.getParent();
        return parent == null ? TOP : parent;
    }

    void remove(Path path, boolean isFolder) throws IOException {
        try (SecureDirectoryStream<Path> parent = open(parentOf(path))) {
            if (isFolder) {
                parent.deleteDirectory(path.getFileName());
            } else {
                parent.deleteFile(path.getFileName());
            }
        }
    }

    /** Renames {@code staged}, an absolute path, to {@code path}. */
    void put(Path staged, Path path) throws IOException {
        try (SecureDirectoryStream<Path> parent = open(parentOf(path))) {
            top.move(staged, parent, path.getFileName());
        }
    }

    void chmod(Path folder, int permissions) throws IOException {
        Set<PosixFilePermission> set = EnumSet.noneOf(PosixFilePermission.class);
        int bit = Stat.OWNER_READ;
        for (PosixFilePermission permission : PosixFilePermission.values()) {
            if ((permissions & bit) != 0) {
                set.add(permission);
            }
            bit >>= 1;
        }
        try (SecureDirectoryStream<Path> opened = open(folder)) {
            opened.getFileAttributeView(PosixFileAttributeView.class).setPermissions(set);
        }
    }

    @Override
    public void close() throws IOException {
        top.close();
    }

    private SecureDirectoryStream<Path> open(Path folder) throws IOException {
        SecureDirectoryStream<Path> reached = top.newDirectoryStream(HERE);
        if (!folder.equals(TOP)) {
            for (Path name : folder) {
                try (SecureDirectoryStream<Path> parent = reached) {
                    reached = parent.newDirectoryStream(name, NOFOLLOW_LINKS);
                }
            }
        }
        return reached;
    }
}
