package cage.archive.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.Objects;

/**
 * Changes the tree beneath a root that, like the folder around it, nobody else touches.
 *
 * <p>The caller sees to it that each step on the way to a path is a real folder. What stands at the path itself is
 * removed, never opened or followed.
 */
final class RootTree {
    interface Action {
        void accept(Path path) throws IOException;
    }

    /** A member was not added, and none of its data was read. */
    static final class FolderInTheWay extends IOException {
        private static final long serialVersionUID = 1L;

        FolderInTheWay(Member member) {
            super(member.name() + " would replace a folder");
        }
    }

    private record Folder(Path path, FileTime modified) {}

    private final Path root;
    private final Modes modes;
    private final ArchiveLimits limits;
    private final NewFiles files;
    private final LinkTargets targets;

    /** The names of devices and FIFOs, so that a hard link to one is dropped too. */
    private final PathSet dropped = new PathSet();

    /** The folder being changed. It gets its time back when it is left, so entries may come in any order. */
    private Folder current;

    private long created;
    private long bytes;
    private long removals;

    RootTree(Path root, Modes modes, ArchiveLimits limits, Runnable progress) throws IOException {
        this.root = root;
        this.modes = modes;
        this.limits = limits;
        files = new NewFiles(progress);
        targets = new LinkTargets(parentOf(root));
        current = new Folder(root, Files.getLastModifiedTime(root));
        // Whatever the archive and the umask say, a root caller's sandbox must get in under its unprivileged uid.
        NewFiles.setMode(root, Modes.PLAIN_FOLDER);
    }

    Path root() {
        return root;
    }

    /** Returns the size of the files that are in the tree now. */
    long bytes() {
        return bytes;
    }

    /** Returns a number that changes whenever a folder or a symbolic link goes, and so a way may lead elsewhere. */
    long removals() {
        return removals;
    }

    /** Returns whether a path is known to be a real folder, without asking the disk. */
    boolean isKnownFolder(Path path) {
        return current.path().startsWith(path);
    }

    /** Makes a folder that no entry describes. */
    void addMissingFolder(Path path) throws IOException {
        limits.checkEntries(++created);
        enter(parentOf(path));
        NewFiles.setMode(Files.createDirectory(path), Modes.PLAIN_FOLDER);
    }

    /**
     * Puts a member at a path, in place of a file or link.
     *
     * @param target the place of a hard link's target, and unused for any other kind
     * @throws FolderInTheWay if the path is a folder and the member is none
     */
    void add(Path path, Member member, TarReader data, Path target) throws IOException {
        if (path.equals(root) && member.kind() != Member.Kind.FOLDER) {
            throw new IOException(member.name() + " would replace a folder, the root itself");
        }
        switch (member.kind()) {
            case FOLDER -> addFolder(path, member);
            case FILE -> addFile(path, member, data);
            case SYMBOLIC_LINK -> addSymbolicLink(path, member);
            case HARD_LINK -> addHardLink(path, target, member);
            case SPECIAL -> drop(path, member);
        }
    }

    /** A folder that is there already keeps what it holds. The root keeps its mode too. */
    private void addFolder(Path path, Member member) throws IOException {
        if (!path.equals(root)) {
            if (!Files.isDirectory(path, NOFOLLOW_LINKS)) {
                replace(path, member, Files::createDirectory);
            }
            NewFiles.setMode(path, modes.ofFolder(member));
        }
        leaveFolder();
        current = new Folder(path, member.modified());
    }

    private void addFile(Path path, Member member, TarReader data) throws IOException {
        replace(path, member, at -> files.write(at, modes.ofFile(member), member, data));
        bytes += member.size();
    }

    /** Any target will do: nothing here follows it, and in a sandbox it starts at the sandbox's root. */
    private void addSymbolicLink(Path path, Member member) throws IOException {
        if (member.link().bytes().isEmpty()) {
            throw new IOException(member.name() + " is a link without a target");
        }
        Path target = targets.of(member.link());
        replace(path, member, at -> Files.createSymbolicLink(at, target));
        Files.getFileAttributeView(path, BasicFileAttributeView.class, NOFOLLOW_LINKS)
                .setTimes(member.modified(), member.modified(), null);
    }

    private void addHardLink(Path path, Path target, Member member) throws IOException {
        if (Files.isRegularFile(target, NOFOLLOW_LINKS) || Files.isSymbolicLink(target)) {
            // tar stores a file that it was given twice as a link to itself. Linux's link() follows no symbolic link.
            if (!target.startsWith(path)) {
                replace(path, member, at -> Files.createLink(at, target));
            } else if (!target.equals(path)) {
                throw new IOException(member.name() + " would replace the folder that holds its target");
            }
        } else if (dropped.contains(target)) {
            drop(path, member);
        } else {
            throw noTarget(member);
        }
    }

    static IOException noTarget(Member link) {
        return new IOException(
                link.name() + " is a hard link to " + link.link() + ", which is no earlier file in the archive");
    }

    /** Leaves nothing at the name of a device or FIFO. */
    private void drop(Path path, Member member) throws IOException {
        if (Files.exists(path, NOFOLLOW_LINKS)) {
            unlink(path, member);
        }
        dropped.add(path);
    }

    /** Removes what is at a path, with all that it holds. */
    void remove(Path path) throws IOException {
        enter(parentOf(path));
        delete(path);
    }

    void finish() throws IOException {
        leaveFolder();
    }

    static void forEachIn(Path folder, Action action) throws IOException {
        try (DirectoryStream<Path> children = Files.newDirectoryStream(folder)) {
            for (Path child : children) {
                Interrupts.check();
                action.accept(child);
            }
        } catch (DirectoryIteratorException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    static Path parentOf(Path path) {
        return Objects.requireNonNull(path.getParent());
    }

    /** Of two members with one name the later wins, as it does with tar. */
    private void replace(Path path, Member member, Action creation) throws IOException {
        limits.checkEntries(created + 1);
        enter(parentOf(path));
        try {
            creation.accept(path);
        } catch (FileAlreadyExistsException e) {
            unlink(path, member);
            creation.accept(path);
        }
        created++;
    }

    private void unlink(Path path, Member member) throws IOException {
        if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
            throw new FolderInTheWay(member);
        }
        remove(path);
    }

    private void delete(Path path) throws IOException {
        Map<String, Object> status =
                Files.readAttributes(path, "unix:isDirectory,isRegularFile,nlink,size", NOFOLLOW_LINKS);
        if (Boolean.TRUE.equals(status.get("isDirectory"))) {
            forEachIn(path, this::delete);
        }
        Files.delete(path);
        if (!Boolean.TRUE.equals(status.get("isRegularFile"))) {
            removals++;
        } else if (Objects.equals(status.get("nlink"), 1)) {
            bytes -= (long) Objects.requireNonNull(status.get("size"));
        }
    }

    private void enter(Path folder) throws IOException {
        if (!folder.equals(current.path())) {
            leaveFolder();
            current = new Folder(folder, Files.getLastModifiedTime(folder));
        }
    }

    private void leaveFolder() throws IOException {
        NewFiles.setTime(current.path(), current.modified());
    }
}
