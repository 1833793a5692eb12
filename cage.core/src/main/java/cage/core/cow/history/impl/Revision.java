package cage.core.cow.history.impl;

import cage.core.cow.store.impl.Folders;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.Stat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/** The present state, with some changes taken out. */
public final class Revision {
    private final Sources sources;
    private final Grounds grounds;
    private final CheckpointLog log;
    private final Predicate<Path> wanted;
    private final Scan present;
    private final NavigableMap<Path, Node> target;

    /** The predicate says which folders to look into, as for a {@link Scan}. */
    Revision(Sources sources, Predicate<Path> wanted) throws IOException {
        this.sources = sources;
        grounds = sources.grounds();
        log = sources.log();
        log.refresh();
        this.wanted = wanted;
        present = new Scan(grounds, log.last(), wanted);
        target = new TreeMap<>(present.state);
    }

    /** Lets the host's show at a path. Take what is in a folder first. */
    public void drop(Layer layer, Path path) throws IOException {
        Path key = Grounds.keyOf(layer, path);
        boolean occupied =
                path.equals(HostFolder.TOP) || !Folders.beneath(target, key).isEmpty();
        Stat host = occupied ? grounds.findOnHost(key) : null;
        if (!occupied) {
            target.remove(key);
            dropIfMereCopy(HostFolder.parentOf(key));
        } else if (host != null && host.isFolder()) {
            target.put(key, Node.of(host, null));
        } else if (Folders.beneath(target, key).values().stream().allMatch(node -> node.type() == Node.Type.SPECIAL)) {
            Folders.beneath(target, key).clear(); // No list has these.
            target.remove(key);
        }
    }

    /** An emptied folder would keep the sandbox from seeing the host remove or change it. */
    private void dropIfMereCopy(Path folder) throws IOException {
        for (Path key = folder;
                key.getNameCount() > 1 && Folders.beneath(target, key).isEmpty();
                key = HostFolder.parentOf(key)) {
            Stat host = grounds.findOnHost(key);
            if (host == null || !host.isFolder() || !target.remove(key, Node.of(host, null))) {
                return;
            }
        }
    }

    /** Keeps the host's hidden at a path whose folder may come back. */
    public void keepRemoved(Layer layer, Path path) throws IOException {
        Path key = Grounds.keyOf(layer, path);
        target.putIfAbsent(key, Node.GONE);
        for (Path at = HostFolder.parentOf(key); !Node.isFolder(target.get(at)); at = HostFolder.parentOf(at)) {
            Stat host = grounds.findOnHost(at);
            target.put(at, Node.bare(Node.Type.FOLDER, host == null ? Stat.OWNER_ALL : host.access()));
        }
    }

    /** Makes the upper folders match, and returns once they are on disk. No sandbox may be running. */
    public void commit() throws IOException {
        new Rebuild(sources, present, target).run();
        Flush.folders(grounds, new Scan(grounds, log.last(), wanted), present.state);
        grounds.shutLatches();
    }
}
