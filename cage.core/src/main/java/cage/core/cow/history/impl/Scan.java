package cage.core.cow.history.impl;

import cage.core.cow.store.impl.Folders;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.PathBudget;
import cage.core.cow.store.impl.Stat;
import cage.core.cow.store.impl.StoreRoom;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The present state. It looks once at each entry of the upper folders, and reads no file. */
final class Scan {
    /** A node has content if the file is known to be the one that the last page has. */
    final Map<Path, Node> state = new HashMap<>();

    /** What the upper folders hold, as the programs left it. */
    final Map<Path, Stat> entries = new HashMap<>();

    /** The folders that the host has too. */
    final Set<Path> shared = new HashSet<>();

    final Map<Path, Node.Stamp> copies;

    /**
     * A folder of the upper side.
     *
     * @param hidden whether one above it hides the host's
     */
    private record Folder(Layer layer, Path path, Path key, Stat stat, boolean hidden) {}

    private final Map<Path, Node> known;
    private final Predicate<Path> wanted;
    private final PathBudget budget = new PathBudget();
    private final Deque<Folder> pending = new ArrayDeque<>();

    /**
     * Scans.
     *
     * @param known the last page's state
     * @param wanted whether to look into a folder that the host lacks
     */
    Scan(Grounds grounds, Map<Path, Node> known, Predicate<Path> wanted) throws IOException {
        this.known = known;
        this.wanted = wanted;
        grounds.manifest().root().requirePresent();
        copies = Copies.read(grounds.folder().path());
        for (Layer layer : grounds.layers()) {
            add(layer, HostFolder.TOP, Grounds.keyOf(layer, HostFolder.TOP), true, false);
        }
        while (!pending.isEmpty()) {
            Folder folder = pending.pop();
            try {
                visit(folder);
            } catch (IOException e) {
                folder.layer().excuse(e, folder.path());
            }
        }
        recogniseMoved();
        dropCopiedFolders(grounds);
    }

    /** Whether the sandbox sees at a path what the host has, or a mere copy of that. */
    boolean showsHosts(Path key) {
        Path above = key;
        while (!state.containsKey(above)) {
            above = HostFolder.parentOf(above);
        }
        return !above.equals(key) && Node.isFolder(state.get(above));
    }

    /** Returns the length of all files, each with several names once. */
    long bytes() {
        Map<Long, Long> lengths = new HashMap<>();
        entries.values().stream().filter(Stat::isFile).forEach(file -> lengths.put(file.inode(), file.size()));
        return lengths.values().stream().reduce(0L, StoreRoom::sum);
    }

    private void visit(Folder folder) throws IOException {
        Layer layer = folder.layer();
        Path inUpper = layer.upper().resolve(folder.path());
        boolean onHost = shared.contains(folder.key());
        boolean hides = onHost && (folder.hidden() || Layer.isOpaque(inUpper));
        Folders.eachChild(inUpper, child -> {
            Path path = folder.path().resolve(child.getFileName());
            budget.spend(layer.nameOf(path));
            try {
                add(layer, path, folder.key().resolve(child.getFileName()), onHost, hides);
            } catch (IOException e) {
                layer.excuse(e, path);
            }
        });
        if (hides) {
            Folders.eachChild(layer.source().resolve(folder.path()), child -> {
                Path key = folder.key().resolve(child.getFileName());
                if (!entries.containsKey(key) && !cameAfterReplay(folder, key, child)) {
                    budget.spend(layer.nameOf(folder.path().resolve(child.getFileName())));
                    state.put(key, Node.GONE);
                }
            });
        }
    }

    private void add(Layer layer, Path path, Path key, boolean parentOnHost, boolean hidden) throws IOException {
        Stat stat = layer.unlock(path);
        if (entries.putIfAbsent(key, stat) != null) {
            return; // A folder that is being changed can show a name twice.
        }
        Node node = Node.of(stat, null);
        Node before = known.get(key);
        if (node.hasContent()) {
            if (!Node.Stamp.of(stat).equals(copies.get(key))) {
                state.put(key, before != null && isUnchanged(node, before) ? before : node);
            }
            return;
        }
        Stat host = parentOnHost ? Stat.find(layer.source().resolve(path)) : null;
        if (host != null || !stat.isWhiteout()) {
            state.put(key, node);
        }
        if (stat.isFolder() && host != null && host.isFolder()) {
            shared.add(key);
        }
        if (stat.isFolder() && (shared.contains(key) || wanted.test(key))) {
            pending.push(new Folder(layer, path, key, stat, hidden));
        }
    }

    private static boolean isUnchanged(Node node, Node before) {
        return Objects.equals(node.stamp(), before.stamp()) && node.looksLike(before);
    }

    /** A folder that a replay made again hides the host's, but nobody has removed what the host put there later. */
    private boolean cameAfterReplay(Folder folder, Path key, Path onHost) throws IOException {
        Node.Stamp replayed = copies.get(folder.key());
        return replayed != null
                && replayed.inode() == folder.stat().inode()
                && !copies.containsKey(key)
                && !known.containsKey(key)
                && Stat.of(onHost).changedAfter(replayed.changed());
    }

    /** What lies in a folder that was renamed needs no new copy. */
    private void recogniseMoved() {
        Map<Node.@Nullable Stamp, Node> gone = new HashMap<>();
        known.forEach((key, node) -> {
            if (node.stamp() != null && !state.containsKey(key)) {
                gone.put(node.stamp(), node);
            }
        });
        if (!gone.isEmpty()) {
            state.replaceAll((key, node) -> {
                Node before = node.content() == null ? gone.get(node.stamp()) : null;
                return before != null && isUnchanged(node, before) ? before : node;
            });
        }
    }

    /** Takes out each folder that is there only for the sake of copies. */
    private void dropCopiedFolders(Grounds grounds) throws IOException {
        if (copies.isEmpty()) {
            return;
        }
        Set<Path> occupied = new HashSet<>();
        for (Path key : new TreeSet<>(state.keySet()).descendingSet()) {
            if (!occupied.contains(key) && !known.containsKey(key) && isAsReplayed(grounds, key)) {
                state.remove(key);
            } else {
                occupied.add(HostFolder.parentOf(key));
            }
        }
    }

    private boolean isAsReplayed(Grounds grounds, Path key) throws IOException {
        Stat stat = entries.get(key);
        Node.Stamp copy = copies.get(key);
        if (key.getNameCount() == 1
                || stat == null
                || !stat.isFolder()
                || copy == null
                || copy.inode() != stat.inode()) {
            return false;
        }
        if (stat.changed().equals(copy.changed())) {
            return true;
        }
        Stat host = grounds.findOnHost(key);
        return host != null && host.mode() == stat.mode();
    }
}
