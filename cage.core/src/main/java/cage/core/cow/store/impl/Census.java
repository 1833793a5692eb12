package cage.core.cow.store.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The names that the host had in each folder when the program first wrote there. Overlayfs does not record that a file
 * replaced one of the host's, so nothing else tells a new file from an edited one that the host has removed since.
 *
 * <p>A {@link CensusTaker} has the folders counted in time. A workspace's counts are stored.
 */
public final class Census {
    /** How much a count tells. */
    enum Worth {
        COMPLETE,
        /** The host may have removed something between the program's first write and the count. */
        PARTIAL,
        /** The folder is not the one that the program wrote in: each side made its own. */
        SEPARATE
    }

    /** One folder and the names in it. */
    record Count(Stat folder, Set<Path> names, Worth worth) {
        Count(Stat folder, Set<Path> names, boolean complete) {
            this(folder, names, complete ? Worth.COMPLETE : Worth.PARTIAL);
        }
    }

    record Place(Layer layer, Path path) {
        Place child(Path name) {
            return new Place(layer, path.resolve(name));
        }

        Path onHost() {
            return layer.source().resolve(path);
        }

        Path inLayer() {
            return layer.upper().resolve(path);
        }

        boolean isFolderOnBothSides() {
            return Files.isDirectory(inLayer(), NOFOLLOW_LINKS) && Files.isDirectory(onHost(), NOFOLLOW_LINKS);
        }
    }

    private final Map<Place, Count> counts = new ConcurrentHashMap<>();

    final Instant start;
    final @Nullable CensusFile file;

    /** Creates one for the layers in a folder. */
    public Census(Manifest manifest, Path folder) throws IOException {
        start = manifest.start();
        file = manifest.workspace() ? new CensusFile(folder) : null;
    }

    /** Says that an apply has just made a folder of a workspace's, or set its permissions. */
    public void applied(Layer layer, Path path, boolean made) throws IOException {
        Place place = new Place(layer, path);
        Count earlier = find(place);
        Stat now = Stat.of(place.onHost());
        // Two times that differ would stand for a rename.
        Stat settled = new Stat(
                now.mode(),
                now.owner(),
                now.group(),
                now.links(),
                now.inode(),
                now.size(),
                now.changed(),
                now.changed());
        Set<Path> names = made || earlier == null ? namesIn(place.onHost()) : new HashSet<>();
        Worth worth = Worth.COMPLETE;
        if (earlier != null) {
            // A rollback can bring back files of a folder that the host had there before.
            names.addAll(earlier.names());
            boolean isOfThisOne = made && earlier.folder().isSameInode(now);
            worth = isOfThisOne || (made && earlier.worth() == Worth.SEPARATE) ? worth : earlier.worth();
        }
        Count count = new Count(settled, names, worth);
        counts.put(place, count);
        Objects.requireNonNull(file).write(layer, path, count);
    }

    /** Whether the host had, or may have had, a path that it lacks now. Its folder exists on both sides. */
    public boolean mayHaveHad(Layer layer, Path path) throws IOException {
        Place place = new Place(layer, HostFolder.parentOf(path));
        Count known = find(place);
        Count count = known != null ? known : file == null ? count(place) : countLate(place, start);
        return count.worth() == Worth.PARTIAL
                || count.names().contains(path.getFileName())
                || cameAfter(layer, path, start);
    }

    /** Whether the host was seen to have added or changed, after a moment, a path that a workspace has too. */
    public boolean cameAfter(Layer layer, Path path, Instant moment) throws IOException {
        return file != null
                && file.latecomer(layer, path)
                        .filter(seen -> seen.isAfter(moment))
                        .isPresent();
    }

    /** Whether a folder was seen in time. One that a program removes or renames can be gone before any report. */
    public boolean vouchesFor(Layer layer, Path path, boolean hides) throws IOException {
        Count count = find(new Place(layer, path));
        return count == null ? !hides : file == null || count.worth() != Worth.PARTIAL;
    }

    /**
     * Whether each side made a folder of its own. The layer's mark tells only until overlayfs or a rollback has been over
     * it, so a workspace goes by what it said first.
     *
     * @param hides whether the layer's folder, or one above it, hides the host's
     */
    public boolean isSeparate(Layer layer, Path path, boolean hides) throws IOException {
        Place place = new Place(layer, path);
        Count count = file == null ? null : find(place);
        return count != null ? count.worth() == Worth.SEPARATE : !hides && !Layer.isCopy(place.inLayer());
    }

    /** Whether the host has moved a folder into this place, now or before the program first wrote there. */
    public boolean isReplaced(Layer layer, Path path, Stat now) throws IOException {
        Stat then = folderAt(layer, path).orElse(now);
        // A new or removed entry sets both of a folder's times, and a rename of the folder only one.
        boolean renamed = then.changedAfter(start) && !then.changed().equals(then.modified());
        return renamed || !then.isSameInode(now);
    }

    /** Returns the host's folder as it was when the program first wrote there, if that was seen. */
    public Optional<Stat> folderAt(Layer layer, Path path) throws IOException {
        return Optional.ofNullable(find(new Place(layer, path))).map(Count::folder);
    }

    boolean isCounted(Place place) {
        return counts.containsKey(place) || (file != null && file.has(place.layer(), place.path()));
    }

    private @Nullable Count find(Place place) throws IOException {
        Count count = counts.get(place);
        if (count == null && file != null && (count = file.read(place.layer(), place.path())) != null) {
            counts.put(place, count);
        }
        return count;
    }

    /** Counts a folder just after the program's first write there. */
    Count count(Place place) throws IOException {
        Path onHost = place.onHost();
        Instant written = Stat.of(place.inLayer()).changed();
        Set<Path> names = namesIn(onHost);
        Stat folder = Stat.of(onHost);
        boolean late = !folder.changed().isBefore(written) && folder.changedAfter(start);
        return keep(place, new Count(folder, names, !late || lastGainedAnEntry(onHost, folder, names)));
    }

    /** Counts a folder in which the program first wrote at any time since a moment. */
    Count countLate(Place place, Instant since) throws IOException {
        Path onHost = place.onHost();
        Set<Path> names = namesIn(onHost);
        Stat folder = Stat.of(onHost);
        return keep(place, new Count(folder, names, !folder.changedAfter(since)));
    }

    Count keep(Place place, Count count) throws IOException {
        Count first = Objects.requireNonNullElse(counts.putIfAbsent(place, count), count);
        if (file != null && !file.has(place.layer(), place.path())) {
            file.write(place.layer(), place.path(), first);
        }
        return first;
    }

    static Set<Path> namesIn(Path folder) throws IOException {
        Set<Path> names = new HashSet<>();
        Folders.eachChild(folder, child -> names.add(child.getFileName()));
        return names;
    }

    /** A removal leaves no entry that is as new as its folder. */
    private static boolean lastGainedAnEntry(Path onHost, Stat folder, Set<Path> names) throws IOException {
        for (Path name : names) {
            Stat child = Stat.find(onHost.resolve(name));
            if (child != null && !child.modified().isBefore(folder.modified())) {
                return true;
            }
        }
        return false;
    }
}
