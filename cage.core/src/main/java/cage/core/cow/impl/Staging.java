package cage.core.cow.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import cage.api.SandboxException;
import cage.core.cow.store.impl.Disk;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.LayerHome;
import cage.core.cow.store.impl.SparseCopy;
import cage.core.cow.store.impl.Stat;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.AtomicMoveNotSupportedException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserDefinedFileAttributeView;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;

/**
 * A private folder in which a layer's new files and trees are built whole, one rename away from their places. It is
 * beside the layer if that is on the same mount as the host's folder, and otherwise hidden in that folder.
 *
 * <p>Only content, times, permissions and hard links come from the layer. All else comes from the host: an edited file
 * starts as a copy of the old one, and a new one is made in a <em>nursery</em>. That is a folder which was made in the
 * destination and moved here, so the kernel hands down the destination's group and default ACL through it.
 */
final class Staging {
    private final Layer layer;
    private final Steps steps;
    private final int umask;
    private final Path folder;
    private final Path nurseryName;
    private final Map<Path, Path> nurseries = new HashMap<>();
    private final Map<Path, Path> newFolders = new HashMap<>();
    private final Map<Long, Twin> twins = new HashMap<>();
    private final List<Path> unsynced = new ArrayList<>();
    private final SparseCopy content = new SparseCopy();
    private long room;

    private record Twin(Edit edit, Path staged) {}

    /** Makes the folder. The id tells its hidden folders on the host from those of other sandboxes. */
    Staging(Layer layer, String id, int umask, Steps steps) throws IOException {
        this.layer = layer;
        this.steps = steps;
        this.umask = umask;
        nurseryName = nurseryName(id);
        room = roomFor(layer);
        Path beside = layer.staging();
        folder = fitsBeside(layer) ? beside : layer.source().resolve(".cage-" + id);
        steps.next();
        if (!folder.equals(beside)) {
            Files.createSymbolicLink(beside, folder);
            Disk.sync(List.of(layer.folder()));
            unsynced.add(layer.source());
        }
        unsynced.add(layer.folder());
        unsynced.add(Files.createDirectory(folder, LayerHome.PRIVATE));
    }

    /** The subvolumes of btrfs share a mount but not a device, and no rename leads from one to another. */
    static boolean fitsBeside(Layer layer) throws IOException {
        return Files.getAttribute(layer.folder(), "unix:dev").equals(Files.getAttribute(layer.source(), "unix:dev"))
                && canRename(layer.folder().resolve("absent"), layer.source());
    }

    /** Returns where an edit waits, unless it is part of a new folder. */
    static Path placeOf(Edit edit) {
        return edit.layer().staging().resolve(Integer.toString(edit.number()));
    }

    /** Whether an edit that was staged has been renamed away. If someone removed the whole folder, it may not be. */
    static boolean hasLeft(Edit edit) throws IOException {
        return Stat.find(placeOf(edit)) == null
                && Files.isDirectory(edit.layer().staging());
    }

    /** Removes a nursery that a killed JVM had made and not yet moved. */
    static void removeNursery(Layer layer, String id, List<Edit> edits) throws IOException {
        if (Stat.find(layer.staging()) == null) {
            return;
        }
        for (Path parent : edits.stream()
                .filter(edit -> edit.layer().equals(layer))
                .map(Edit::parent)
                .distinct()
                .toList()) {
            Path nursery = layer.source().resolve(parent).resolve(nurseryName(id));
            if (Files.isDirectory(nursery, NOFOLLOW_LINKS)) {
                Files.delete(nursery);
            }
        }
    }

    /** Builds what an edit creates, and returns where it is. A folder must come before its content. */
    Path add(Edit edit, HostFolder host) throws IOException {
        steps.next();
        Path newParent = newFolders.get(edit.parent());
        Path staged = newParent == null
                ? placeOf(edit)
                : newParent.resolve(edit.path().getFileName());
        if (!linkToTwin(edit, staged) && !rewrite(edit, staged)) {
            Path made = newParent == null ? nurseryFor(edit.parent(), host).resolve("new") : staged;
            create(edit, made);
            Files.move(made, staged, ATOMIC_MOVE);
        }
        if (edit.isFolder()) {
            newFolders.put(edit.path(), staged);
        }
        if (!edit.isLink() && Files.isReadable(staged)) {
            unsynced.add(staged);
        }
        return staged;
    }

    /** Returns once all that was built is on disk. */
    void sync() throws IOException {
        steps.next();
        Disk.sync(unsynced);
    }

    /** A file system without a size, such as ramfs, gets the room of the layer's. */
    private static long roomFor(Layer layer) throws IOException {
        FileStore disk = Disk.holding(layer.source());
        return disk.getTotalSpace() > 0
                ? disk.getUsableSpace()
                : Disk.holding(layer.folder()).getTotalSpace();
    }

    private static Path nurseryName(String id) {
        return Path.of(".cage-" + id + "-new");
    }

    private Path nurseryFor(Path parent, HostFolder host) throws IOException {
        Path nursery = nurseries.get(parent);
        if (nursery == null) {
            nursery = folder.resolve("nursery-" + nurseries.size());
            Files.createDirectory(layer.source().resolve(parent).resolve(nurseryName), LayerHome.PRIVATE);
            steps.next();
            host.take(parent.resolve(nurseryName), nursery);
            nurseries.put(parent, nursery);
        }
        return nursery;
    }

    /** An edited file keeps its own attributes, so it shares an inode only with what it shared one with before. */
    private boolean linkToTwin(Edit edit, Path staged) throws IOException {
        Twin twin = edit.isFile()
                ? twins.putIfAbsent(Objects.requireNonNull(edit.after()).inode(), new Twin(edit, staged))
                : null;
        if (twin == null) {
            return false;
        }
        Stat old = edit.before();
        Stat other = twin.edit().before();
        if (old != null && old.isFile() && (other == null || !old.isSameInode(other))) {
            return false;
        }
        Files.createLink(staged, twin.staged());
        return true;
    }

    /** Returns false if the host has no file there whose owner and group this user can give to another. */
    private boolean rewrite(Edit edit, Path staged) throws IOException {
        Stat old = edit.before();
        if (!edit.isFile() || old == null || !old.isFile() || !Files.isReadable(edit.onHost())) {
            return false;
        }
        requireRoom(edit, old.size());
        // Java has no other way to an ACL or a security label.
        Files.copy(edit.onHost(), staged, COPY_ATTRIBUTES, NOFOLLOW_LINKS);
        Stat copy = Stat.of(staged);
        if (!copy.isFile() || copy.owner() != old.owner() || copy.group() != old.group()) {
            Files.delete(staged);
            return false;
        }
        Stat.chmod(staged, Stat.OWNER_READ | Stat.OWNER_WRITE);
        if (!old.allows(Stat.OWNER_WRITE)) {
            copyUserAttributes(edit.onHost(), staged);
        }
        try (FileChannel out = FileChannel.open(staged, WRITE, TRUNCATE_EXISTING)) {
            fill(edit, staged, out, edit.permissions(umask));
        }
        return true;
    }

    /** The kernel applies the umask or the default ACL. A folder's owner gets every right, until it is in place. */
    private void create(Edit edit, Path path) throws IOException {
        int permissions = Objects.requireNonNull(edit.after()).permissions();
        if (edit.isFolder()) {
            Files.createDirectory(path, asking(permissions | Stat.OWNER_ALL));
        } else if (edit.isLink()) {
            Files.createSymbolicLink(path, edit.linkTarget());
        } else {
            try (FileChannel out = FileChannel.open(path, Set.of(CREATE_NEW, WRITE), asking(permissions))) {
                int given = Stat.of(path).permissions();
                Stat.chmod(path, given | Stat.OWNER_READ);
                fill(edit, path, out, given);
            }
        }
    }

    private void fill(Edit edit, Path path, FileChannel out, int permissions) throws IOException {
        Stat after = Objects.requireNonNull(edit.after());
        // Holes count, although they stay holes: reading them takes time, and a program gets terabytes of them free.
        requireRoom(edit, after.size());
        room -= after.size();
        steps.next();
        try (InputStream in = Files.newInputStream(edit.inLayer(), NOFOLLOW_LINKS)) {
            content.append(in, out);
        }
        Files.setLastModifiedTime(path, FileTime.from(after.modified()));
        Stat.chmod(path, permissions);
        if ((permissions & Stat.OWNER_READ) == 0) {
            out.force(true); // It cannot be opened again.
        }
    }

    private void requireRoom(Edit edit, long size) throws SandboxException {
        if (size > room) {
            throw new SandboxException(
                    edit.name() + " of " + size + " bytes does not fit on the disk of " + layer.source());
        }
    }

    /** The copy of a read-only file lacks these, because setting one takes the right to write. */
    private static void copyUserAttributes(Path from, Path to) throws IOException {
        if (!Disk.holding(from).supportsFileAttributeView(UserDefinedFileAttributeView.class)) {
            return;
        }
        for (Map.Entry<String, Object> attribute :
                Files.readAttributes(from, "user:*", NOFOLLOW_LINKS).entrySet()) {
            Files.setAttribute(to, "user:" + attribute.getKey(), attribute.getValue());
        }
    }

    private static FileAttribute<?> asking(int permissions) {
        return PosixFilePermissions.asFileAttribute(Stat.toSet(permissions));
    }

    /** The kernel refuses a rename between mounts before it looks for the file, so an absent one is a harmless probe. */
    private static boolean canRename(Path absent, Path folder) throws IOException {
        try {
            Files.move(absent, folder.resolve(UUID.randomUUID().toString()), ATOMIC_MOVE);
            throw new IOException(absent + " should not exist");
        } catch (AtomicMoveNotSupportedException otherMount) {
            return false;
        } catch (NoSuchFileException sameMount) {
            return true;
        }
    }
}
