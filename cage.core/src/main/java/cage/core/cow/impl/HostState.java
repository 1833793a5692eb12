package cage.core.cow.impl;

import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.Stat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One look at the host: whether it still has what the edits were compared with. It follows no link. */
final class HostState {
    private final Journal journal;
    private final Map<Path, Boolean> folders = new HashMap<>();
    private final Map<Layer, Boolean> sources = new HashMap<>();

    HostState(Journal journal) {
        this.journal = journal;
    }

    /** Whether the source of an edit's layer is still the folder that the sandbox saw. */
    boolean isOfSameSource(Edit edit) throws IOException {
        Layer layer = edit.layer();
        Boolean known = sources.get(layer);
        if (known == null) {
            Stat top = Stat.find(layer.source());
            known = top != null && top.isFolder() && top.inode() == layer.base().inode();
            sources.put(layer, known);
        }
        return known;
    }

    /** Whether the host has a folder at a path of the layer. */
    boolean hasFolder(Layer layer, Path path) throws IOException {
        Path whole = layer.source().resolve(path);
        Boolean known = folders.get(whole);
        if (known == null) {
            Stat stat = find(layer, path);
            known = stat != null && stat.isFolder();
            folders.put(whole, known);
        }
        return known;
    }

    /** Returns what the host has at an edit's path, or null. */
    @Nullable
    Stat find(Edit edit) throws IOException {
        return find(edit.layer(), edit.path());
    }

    boolean isAsCompared(Edit edit) throws IOException {
        Stat then = journal.isCleared(edit) ? null : edit.before();
        Stat now = find(edit);
        if (then == null || now == null) {
            return then == null && now == null;
        }
        if (!now.isSameInode(then)) {
            return false;
        }
        // An apply changes a folder's times and lends rights to its owner.
        if (now.isFolder()) {
            int lent = journal.loans().isEmpty() ? 0 : Stat.OWNER_ALL;
            return (now.mode() | lent) == (then.mode() | lent);
        }
        // Replacing or removing one name of a file sets the change time of its others.
        boolean lostName = now.links() < then.links() && (journal.hasAnyDone() || journal.hasAnyInFlight());
        return lostName
                ? now.modified().equals(then.modified()) && now.size() == then.size() && now.mode() == then.mode()
                : now.equals(then);
    }

    /** Whether the host has what applying the edit would give it. */
    boolean hasResultOf(Edit edit, int umask) throws IOException {
        Stat now = find(edit);
        Stat after = edit.after();
        if (now == null || after == null || !now.hasTypeOf(after)) {
            return now == null && after == null;
        }
        if (after.isLink()) {
            return Files.readSymbolicLink(edit.onHost()).equals(edit.linkTarget());
        }
        // What is new gets its permissions from the host, but for the owner's.
        int compared = edit.before() == null || edit.removes() ? Stat.OWNER_ALL : 0777;
        return ((now.permissions() ^ edit.permissions(umask)) & compared) == 0
                && (after.isFolder() || (now.size() == after.size() && edit.hasHostsContent()));
    }

    private @Nullable Stat find(Layer layer, Path path) throws IOException {
        boolean reachable = path.equals(HostFolder.TOP) || hasFolder(layer, HostFolder.parentOf(path));
        return reachable ? Stat.find(layer.source().resolve(path)) : null;
    }
}
