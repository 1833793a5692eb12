package cage.archive.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.FileTime;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * Writes members beneath a root that, like the folder around it, nobody else touches.
 *
 * <p>Three rules keep everything inside. A name has no {@code ..}. Each step on the way to it is a real folder, and a
 * folder is never replaced. What stands at the name itself is unlinked, never opened.
 */
final class RootWriter {
    private interface Creation {
        void run() throws IOException;
    }

    private record Folder(Path path, FileTime modified) {}

    /** No setuid, setgid or sticky bit, and only the owner could write. */
    private static final int KEPT_MODE = 0755;

    private static final ByteBuffer ZEROS = ByteBuffer.allocate(TarReader.CHUNK).asReadOnlyBuffer();

    private final Path root;
    private final ArchiveLimits limits;
    private final Runnable progress;
    private final LinkTargets targets;

    /** The folder being changed. It gets its time back when it is left, so entries may come in any order. */
    private Folder current;

    /** Hashes of the dropped names, so that a hard link to one is dropped too. The names could fill the heap. */
    private final Set<Integer> dropped = new HashSet<>();

    private long created;

    RootWriter(Path root, ArchiveLimits limits, Runnable progress) throws IOException {
        this.root = root;
        this.limits = limits;
        this.progress = progress;
        targets = new LinkTargets(parentOf(root));
        current = new Folder(root, Files.getLastModifiedTime(root));
        // Whatever the archive and the umask say, a root caller's sandbox must get in under its unprivileged uid.
        setMode(root, KEPT_MODE);
    }

    void add(Member member, TarReader data) throws IOException {
        Path path = locate(member.name());
        switch (member.kind()) {
            case FOLDER -> addFolder(path, member);
            case FILE -> replace(path, member, () -> writeFile(path, member, data));
            case SYMBOLIC_LINK -> addSymbolicLink(path, member);
            case HARD_LINK -> addHardLink(path, member);
            case SPECIAL -> drop(path, member);
        }
        progress.run();
    }

    void finish() throws IOException {
        leaveFolder();
    }

    /** Returns the place of a name, and makes the folders above it that the archive left out. */
    private Path locate(RawName name) throws IOException {
        List<Path> steps = name.steps();
        Path path = root;
        for (int i = 0; i < steps.size(); i++) {
            path = path.resolve(steps.get(i));
            boolean isLast = i == steps.size() - 1;
            if (!isLast && !current.path().startsWith(path) && !Files.isDirectory(path, NOFOLLOW_LINKS)) {
                if (Files.exists(path, NOFOLLOW_LINKS)) {
                    throw new IOException(name + " lies beneath a link or a file, which could lead out of the root");
                }
                limits.checkEntries(++created);
                prepareToChange(path);
                setMode(Files.createDirectory(path), KEPT_MODE);
            }
        }
        return path;
    }

    private void prepareToChange(Path path) throws IOException {
        Path folder = path.equals(root) ? root : parentOf(path);
        if (!folder.equals(current.path())) {
            leaveFolder();
            current = new Folder(folder, Files.getLastModifiedTime(folder));
        }
    }

    private void leaveFolder() throws IOException {
        Files.setLastModifiedTime(current.path(), current.modified());
    }

    private void addFolder(Path path, Member member) throws IOException {
        if (path.equals(root)) {
            return;
        }
        if (!Files.isDirectory(path, NOFOLLOW_LINKS)) {
            replace(path, member, () -> Files.createDirectory(path));
        }
        // The owner must be able to fill it, and to remove it later.
        setMode(path, member.mode() | 0700);
        leaveFolder();
        current = new Folder(path, member.modified());
    }

    private void writeFile(Path path, Member member, TarReader data) throws IOException {
        try (FileChannel file = FileChannel.open(path, CREATE_NEW, WRITE)) {
            data.copyTo((offset, chunk) -> {
                if (!chunk.equals(ZEROS)) {
                    while (chunk.hasRemaining()) {
                        file.write(chunk, offset + chunk.position());
                    }
                }
                progress.run();
            });
            if (file.size() < member.size()) {
                file.write(ByteBuffer.allocate(1), member.size() - 1);
            }
        }
        setMode(path, member.mode() | 0400);
        Files.setLastModifiedTime(path, member.modified());
    }

    /** Any target will do: nothing here follows it, and in a sandbox it starts at the sandbox's root. */
    private void addSymbolicLink(Path path, Member member) throws IOException {
        if (member.link().bytes().isEmpty()) {
            throw new IOException(member.name() + " is a link without a target");
        }
        Path target = targets.of(member.link());
        replace(path, member, () -> Files.createSymbolicLink(path, target));
        Files.getFileAttributeView(path, BasicFileAttributeView.class, NOFOLLOW_LINKS)
                .setTimes(member.modified(), null, null);
    }

    private void addHardLink(Path path, Member member) throws IOException {
        Path target = locate(member.link());
        if (Files.isRegularFile(target, NOFOLLOW_LINKS) || Files.isSymbolicLink(target)) {
            // tar stores a file that it was given twice as a link to itself. Linux's link() follows no symbolic link.
            if (!target.equals(path)) {
                replace(path, member, () -> Files.createLink(path, target));
            }
        } else if (dropped.contains(target.hashCode())) {
            drop(path, member);
        } else {
            throw new IOException(member.name() + " is a hard link to " + member.link()
                    + ", which is no earlier file in the archive");
        }
    }

    private void drop(Path path, Member member) throws IOException {
        prepareToChange(path);
        unlink(path, member);
        dropped.add(path.hashCode());
    }

    /** Of two members with one name the later wins, as it does with tar. */
    private void replace(Path path, Member member, Creation creation) throws IOException {
        limits.checkEntries(++created);
        prepareToChange(path);
        try {
            creation.run();
        } catch (FileAlreadyExistsException e) {
            unlink(path, member);
            creation.run();
        }
    }

    private static void unlink(Path path, Member member) throws IOException {
        if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
            throw new IOException(member.name() + " would replace a folder");
        }
        Files.deleteIfExists(path);
    }

    private static Path parentOf(Path path) {
        return Objects.requireNonNull(path.getParent());
    }

    private static void setMode(Path path, int mode) throws IOException {
        Files.setAttribute(path, "unix:mode", mode & KEPT_MODE);
    }
}
