package cage.core.cow.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.ChangeConflictException;
import cage.api.Text;
import cage.core.cow.store.impl.Baselines;
import cage.core.cow.store.impl.Census;
import cage.core.cow.store.impl.Folders;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.PathBudget;
import cage.core.cow.store.impl.Stat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Finds how layers differ from the host. It visits what the program touched, and nothing else of the host's folders. */
final class Comparison {
    /** How the host's folder relates to the one that the program wrote in. */
    private enum Origin {
        SAME,
        /** Each side made one of its own. */
        SEPARATE,
        /** The host moved it, or a folder above it, into place. The times of what is in it say nothing. */
        REPLACED
    }

    /**
     * A folder on one side or both.
     *
     * @param hides whether what only the host has in it is removed
     */
    private record Folder(String name, Path path, @Nullable Stat host, boolean inLayer, boolean hides, Origin origin) {}

    private final Instant start;
    private final Census census;
    private final Baselines baselines;
    private final List<Edit> edits = new ArrayList<>();
    private final Deque<Folder> pending = new ArrayDeque<>();
    private final PathBudget budget = new PathBudget();

    private Comparison(Instant start, Census census, Baselines baselines) {
        this.start = start;
        this.census = census;
        this.baselines = baselines;
    }

    /** Returns the edits sorted by name, which puts each folder before its content. */
    static List<Edit> of(List<Layer> layers, Instant start, Census census, Baselines baselines) throws IOException {
        Comparison comparison = new Comparison(start, census, baselines);
        for (Layer layer : layers) {
            comparison.walk(layer);
        }
        List<Edit> edits = withoutIdlePlaceholders(comparison.edits);
        return IntStream.range(0, edits.size())
                .mapToObj(i -> edits.get(i).numbered(i))
                .toList();
    }

    /** Sorts the edits, and leaves out each folder that is there only to hold a hidden or protected path. */
    private static List<Edit> withoutIdlePlaceholders(List<Edit> edits) throws IOException {
        edits.sort(Comparator.comparing(Edit::name).reversed());
        Set<String> occupied = new HashSet<>();
        List<Edit> left = new ArrayList<>();
        for (Edit edit : edits) {
            if (occupied.contains(edit.name()) || !isPlaceholder(edit)) {
                left.add(edit);
                occupied.add(edit.parentName());
            }
        }
        Collections.reverse(left);
        return left;
    }

    /** One that a program made with the same mode is no copy. */
    private static boolean isPlaceholder(Edit edit) throws IOException {
        try {
            return edit.before() == null && Layer.isPlaceholder(edit.after()) && Layer.isCopy(edit.inLayer());
        } catch (IOException e) {
            edit.layer().excuse(e, edit.path());
            return false;
        }
    }

    private void walk(Layer layer) throws IOException {
        Path top = HostFolder.TOP;
        Stat host = Stat.find(layer.source());
        Stat upper = layer.unlock(top);
        int permissions =
                baselines.find(layer, top).map(Stat::mode).orElse(layer.base().mode()) & 0777;
        if (host == null) {
            Folders.eachChild(layer.upper(), child -> {
                throw new ChangeConflictException(Text.printable("the host has removed " + layer.source()
                        + ". Move it back, or save what you need from " + layer.upper()));
            });
            return;
        }
        if (upper.permissions() != permissions) {
            edits.add(new Edit(0, layer, layer.target(), top, host, upper, host.permissions() != permissions));
        }
        pending.push(new Folder(layer.target(), top, host, true, false, Origin.SAME));
        while (!pending.isEmpty()) {
            Folder folder = pending.pop();
            try {
                visit(layer, folder);
            } catch (IOException e) {
                layer.excuse(e, folder.path());
            }
        }
    }

    private void visit(Layer layer, Folder folder) throws IOException {
        Path inLayer = layer.upper().resolve(folder.path());
        if (folder.inLayer()) {
            Folders.eachChild(inLayer, child -> {
                Path path = folder.path().resolve(child.getFileName());
                try {
                    compare(layer, folder, child.getFileName(), layer.unlock(path));
                } catch (IOException e) {
                    layer.excuse(e, path);
                }
            });
        }
        if (folder.hides()) {
            Folders.eachChild(layer.source().resolve(folder.path()), child -> {
                if (!folder.inLayer() || !Files.exists(inLayer.resolve(child.getFileName()), NOFOLLOW_LINKS)) {
                    compare(layer, folder, child.getFileName(), null);
                }
            });
        }
    }

    private void compare(Layer layer, Folder parent, Path child, @Nullable Stat upper) throws IOException {
        String name = parent.name() + "/" + Text.fileName(child);
        budget.spend(name);
        Path path = parent.path().resolve(child);
        Stat before = parent.host() == null ? null : Stat.find(layer.source().resolve(path));
        // Whiteouts, FIFOs and sockets have no content to apply, but each takes the place of what the host has.
        Stat after = upper != null && (upper.isFolder() || upper.isFile() || upper.isLink()) ? upper : null;
        if (after == null && (before == null || (upper != null && upper.hasTypeOf(before)))) {
            return;
        }
        boolean conflict = isConflict(layer, parent, path, before, after);
        Edit edit = new Edit(0, layer, name, path, before, after, conflict);
        if (before == null || after == null || differs(edit, before, after)) {
            edits.add(edit);
        }
        if (before != null && before.isFolder()) {
            boolean hides = parent.hides() || !edit.isFolder() || Layer.isOpaque(edit.inLayer());
            Origin origin = conflict && parent.origin() == Origin.SAME
                    ? originOf(edit, before, hides, parent)
                    : parent.origin();
            pending.push(new Folder(name, path, before, edit.isFolder(), hides, origin));
        } else if (edit.isFolder()) {
            pending.push(new Folder(name, path, null, true, false, Origin.SAME));
        }
    }

    private boolean isConflict(Layer layer, Folder parent, Path path, @Nullable Stat before, @Nullable Stat after)
            throws IOException {
        Optional<Boolean> sinceApply = baselines.hostChanged(layer, path, before, census);
        if (sinceApply.isPresent() && parent.origin() != Origin.REPLACED) {
            return sinceApply.get();
        }
        return switch (parent.origin()) {
            case SAME -> before != null ? before.changedAfter(start) : hostRemoved(layer, parent, path, after);
            case SEPARATE -> before != null || census.cameAfter(layer, path, start);
            case REPLACED -> true;
        };
    }

    /** Judges a folder that the host has changed since the start. */
    private Origin originOf(Edit edit, Stat now, boolean hides, Folder parent) throws IOException {
        if (census.isSeparate(edit.layer(), edit.path(), hides)) {
            return Origin.SEPARATE;
        }
        // A folder that is moved into place changes the one above it.
        boolean doubtful = Objects.requireNonNull(parent.host()).changedAfter(start)
                && !census.vouchesFor(edit.layer(), edit.path(), hides);
        return doubtful || census.isReplaced(edit.layer(), edit.path(), now) ? Origin.REPLACED : Origin.SAME;
    }

    /** Overlayfs marks each folder that it copied. A file may have been replaced or renamed, so its mark says nothing. */
    private boolean hostRemoved(Layer layer, Folder parent, Path path, @Nullable Stat after) throws IOException {
        Stat folder = parent.host();
        if (folder == null || after == null || !folder.changedAfter(start)) {
            return false;
        }
        boolean copied = after.isFolder()
                && !Layer.isPlaceholder(after)
                && Layer.isCopy(layer.upper().resolve(path));
        return copied || census.mayHaveHad(layer, path);
    }

    /** Overlayfs copies a file up when it is touched or opened for writing, changed or not. */
    private boolean differs(Edit edit, Stat before, Stat after) throws IOException {
        if (before.isFolder() && after.isFolder()) {
            // If the host has set other permissions since, the layer's are merely the old ones.
            return after.permissions() != before.permissions()
                    && after.permissions()
                            != census.folderAt(edit.layer(), edit.path())
                                    .orElse(before)
                                    .permissions();
        }
        if (!before.hasTypeOf(after) || before.permissions() != after.permissions()) {
            return true;
        }
        if (after.isLink()) {
            return !Files.readSymbolicLink(edit.onHost()).equals(Files.readSymbolicLink(edit.inLayer()));
        }
        return after.isFile() && (before.size() != after.size() || !edit.hasHostsContent());
    }
}
