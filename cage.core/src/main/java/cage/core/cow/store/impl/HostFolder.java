package cage.core.cow.store.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.Set;

/**
 * Changes what is beneath a folder of the host. It goes down one descriptor at a time and through no link, so even a link
 * that appears while it works leads nowhere. Paths are relative, and the empty one is the folder itself.
 */
public final class HostFolder implements Closeable {
    public static final Path TOP = Path.of("");
    public static final Path HERE = Path.of(".");

    private final Path location;
    private final SecureDirectoryStream<Path> top;

    @SuppressWarnings("StreamResourceLeak") // close() closes it
    public HostFolder(Path folder) throws IOException {
        location = folder;
        top = (SecureDirectoryStream<Path>) Files.newDirectoryStream(folder);
    }

    public static Path parentOf(Path path) {
        Path parent = path.getParent();
        return parent == null ? TOP : parent;
    }

    public InputStream read(Path file) throws IOException {
        try (SecureDirectoryStream<Path> parent = open(parentOf(file))) {
            return Slice.of(parent.newByteChannel(file.getFileName(), Set.of(READ, NOFOLLOW_LINKS)));
        }
    }

    public void remove(Path path, boolean isFolder) throws IOException {
        try (SecureDirectoryStream<Path> parent = open(parentOf(path))) {
            if (isFolder) {
                parent.deleteDirectory(path.getFileName());
            } else {
                parent.deleteFile(path.getFileName());
            }
        }
    }

    /** Renames {@code staged}, an absolute path, to {@code path}. */
    public void put(Path staged, Path path) throws IOException {
        try (SecureDirectoryStream<Path> parent = open(parentOf(path))) {
            top.move(staged, parent, path.getFileName());
        }
    }

    /** Renames {@code path} to {@code staged}, an absolute path. */
    public void take(Path path, Path staged) throws IOException {
        try (SecureDirectoryStream<Path> parent = open(parentOf(path))) {
            parent.move(path.getFileName(), top, staged);
        }
    }

    /** Sets a folder's nine permission bits, and returns once they are on disk. */
    public void chmod(Path folder, int permissions) throws IOException {
        Path whole = location.resolve(folder);
        try (SecureDirectoryStream<Path> opened = open(folder);
                AsynchronousFileChannel channel = AsynchronousFileChannel.open(whole.resolve(HERE))) {
            int special = Stat.of(whole).specialBits();
            if (special == 0) {
                opened.getFileAttributeView(PosixFileAttributeView.class).setPermissions(Stat.toSet(permissions));
            } else {
                // Through a descriptor, Java can only clear the setgid and sticky bits.
                Files.setAttribute(whole, "unix:mode", special | permissions, NOFOLLOW_LINKS);
            }
            channel.force(true);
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
