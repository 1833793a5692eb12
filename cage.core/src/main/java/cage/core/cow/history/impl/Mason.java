package cage.core.cow.history.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import cage.api.OutputFiles;
import cage.api.SandboxException;
import cage.api.folders.UserFolders;
import cage.core.cow.store.impl.Failures;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Latches;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.LayerHome;
import cage.core.cow.store.impl.SparseCopy;
import cage.core.cow.store.impl.Stat;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Builds nodes in one layer's tree: its upper folder, or its overlay. It follows no link. */
final class Mason {
    private static final int REMOVAL_ATTEMPTS = 100;

    private final Layer layer;
    private final Path top;
    private final Latches latches;
    private final Sources sources;
    private final Stat owner;

    /** A file is built under this name beside its place. */
    private final String unfinished;

    private final SparseCopy copy = new SparseCopy();
    private final Map<Node.@Nullable Content, Path> twins = new HashMap<>();
    private final Set<Path> opened = new HashSet<>();

    Mason(Layer layer, Path top, Latches latches, Sources sources) throws IOException {
        this.layer = layer;
        this.top = top;
        this.latches = latches;
        this.sources = sources;
        owner = Stat.of(top);
        unfinished = ".cage-" + sources.grounds().manifest().id();
    }

    /** Says that a file is in place already, so that its other names can be links to it. */
    void keep(Path key, Node node) {
        if (node.type() == Node.Type.FILE && node.content() != null && !node.isHosts()) {
            twins.putIfAbsent(node.content(), Grounds.pathOf(key));
        }
    }

    /** Removes what is at a path, with all that is in it, and leaves room for something else. */
    void remove(Path key) throws IOException {
        Failures.checkInterrupt();
        Path path = Grounds.pathOf(key);
        open(HostFolder.parentOf(path));
        boolean folder = Files.isDirectory(top.resolve(path), NOFOLLOW_LINKS);
        for (int attempt = 1; !tryToDelete(path); attempt++) {
            if (attempt == REMOVAL_ATTEMPTS) {
                throw new SandboxException(
                        "a program keeps writing in " + layer.nameOf(path) + "; stop it, and roll back again");
            }
        }
        latches.forget(path);
        if (folder) {
            opened.remove(path);
        }
    }

    /** Makes a folder where nothing is. */
    void makeFolder(Path key) throws IOException {
        Path path = Grounds.pathOf(key);
        open(HostFolder.parentOf(path));
        adopt(Files.createDirectory(top.resolve(path), LayerHome.PRIVATE));
    }

    /** Gives a folder its mode when the work is {@linkplain #finish finished}. */
    void setMode(Path key, int mode) throws IOException {
        Path path = Grounds.pathOf(key);
        open(path);
        adopt(top.resolve(path));
        latches.leave(path, mode);
    }

    /** Puts a file or link in the place of anything but a folder, in one step. */
    void put(Path key, Node node) throws IOException {
        Failures.checkInterrupt();
        Path path = Grounds.pathOf(key);
        open(HostFolder.parentOf(path));
        Path built = top.resolve(path).resolveSibling(unfinished);
        OutputFiles.delete(built);
        Path twin = node.type() == Node.Type.FILE ? twins.get(node.content()) : null;
        if (node.type() == Node.Type.LINK) {
            adopt(Files.createSymbolicLink(built, sources.targetOf(key, node)));
        } else if (twin != null) {
            open(HostFolder.parentOf(twin));
            Files.createLink(built, top.resolve(twin));
        } else {
            write(built, key, node);
        }
        Files.move(built, top.resolve(path), ATOMIC_MOVE);
        Files.deleteIfExists(built); // A rename between two names of one file does nothing.
        latches.forget(path);
        keep(key, node);
    }

    void finish() throws IOException {
        latches.shut();
    }

    private boolean tryToDelete(Path path) throws IOException {
        try {
            OutputFiles.delete(top.resolve(path));
            return true;
        } catch (DirectoryNotEmptyException | NoSuchFileException busy) {
            return false;
        }
    }

    private void write(Path built, Path key, Node node) throws IOException {
        try (InputStream in = sources.open(key, node);
                FileChannel out = FileChannel.open(built, Set.of(CREATE_NEW, WRITE), LayerHome.PRIVATE)) {
            copy.append(in, out);
        }
        adopt(built);
        layer.patiently(() -> Files.setLastModifiedTime(built, FileTime.from(node.modified())));
        Stat.chmod(built, node.mode());
    }

    /** Makes a folder writable, and those above it searchable. */
    private void open(Path folder) throws IOException {
        Deque<Path> shut = new ArrayDeque<>();
        for (Path at = folder; opened.add(at); at = HostFolder.parentOf(at)) {
            shut.push(at);
        }
        for (Path path : shut) {
            Stat stat = Stat.of(top.resolve(path));
            if (!stat.isFolder()) {
                throw new SandboxException(layer.nameOf(path) + " is no longer a folder; roll back again");
            }
            latches.open(path, stat, Stat.OWNER_ALL);
        }
    }

    /** Through an overlay, a root caller is not the command, who owns its top. */
    private void adopt(Path path) throws IOException {
        if (Stat.of(path).owner() != owner.owner() && Stat.of(path).owner() == UserFolders.callerUid()) {
            Files.setAttribute(path, "unix:gid", owner.group(), NOFOLLOW_LINKS);
            Files.setAttribute(path, "unix:uid", owner.owner(), NOFOLLOW_LINKS);
        }
    }
}
