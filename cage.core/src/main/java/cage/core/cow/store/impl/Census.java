package cage.core.cow.store.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The names that the host had in each folder when the program first wrote there. Overlayfs does not record that a file
 * replaced one of the host's, so nothing else tells a new file from an edited one that the host has removed since.
 *
 * <p>The {@link Caretaker} reports each folder as it appears in the layer. The layer is live and hostile then, so only
 * names are read from it. A workspace's counts are stored, and a {@link #sweep} makes up for those that no JVM was there
 * to take.
 */
public final class Census {
    private static final Logger LOG = LoggerFactory.getLogger(Census.class);

    /** A top folder with no more entries than this is counted before the command starts. */
    private static final int FEW = 1000;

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

    private record Place(Layer layer, Path path) {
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

    /** A folder to sweep, and whether one above it hides the host's. */
    private record Stop(Place place, boolean hidden) {}

    private final Map<Place, Count> counts = new ConcurrentHashMap<>();

    private final Instant start;
    private final @Nullable CensusFile file;

    /** When a workspace's folders were last all counted. */
    private final Instant swept;

    /** Creates one for the layers in a folder. */
    public Census(Manifest manifest, Path folder) throws IOException {
        start = manifest.start();
        file = manifest.workspace() ? new CensusFile(folder) : null;
        swept = file == null ? start : file.swept().orElse(start);
    }

    /** Counts a small top folder before any program has run. */
    public void begin(Layer layer) {
        try (Stream<Path> children = Files.list(layer.source())) {
            Set<Path> names = children.limit(FEW + 1).map(Path::getFileName).collect(Collectors.toSet());
            if (names.size() <= FEW) {
                keep(new Place(layer, HostFolder.TOP), new Count(Stat.of(layer.source()), names, true));
            }
        } catch (IOException | UncheckedIOException e) {
            LOG.debug("cannot list {}", layer.source(), e);
        }
    }

    /** Starts to follow a layer that is empty or was just swept. */
    public void follow(Layer layer, Caretaker.Charge charge) {
        follow(new Place(layer, HostFolder.TOP), charge);
    }

    /** Counts each folder in which a workspace's programs have written. What fails is left for a later sweep. */
    public void sweep(List<Layer> layers) {
        Instant began = Instant.now().minus(FileClock.LONGEST_TICK);
        Deque<Stop> pending = new ArrayDeque<>();
        layers.forEach(layer -> pending.add(new Stop(new Place(layer, HostFolder.TOP), false)));
        try {
            while (!pending.isEmpty()) {
                sweep(pending.pop(), pending);
            }
            Objects.requireNonNull(file).markSwept(began.isAfter(start) ? began : start);
        } catch (IOException e) {
            LOG.debug("cannot count the host's folders", e);
        }
    }

    /** Counts what the programs wrote just before the end of a watch, of which no report may have come. */
    public void catchUp(Layer layer) {
        Deque<Place> pending = new ArrayDeque<>(List.of(new Place(layer, HostFolder.TOP)));
        while (!pending.isEmpty()) {
            Place folder = pending.pop();
            try {
                for (Path name : namesIn(folder.inLayer())) {
                    written(folder, name).ifPresent(pending::push);
                }
            } catch (IOException e) {
                LOG.trace("a path of a layer is gone or shut", e);
            }
        }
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

    private void follow(Place folder, Caretaker.Charge charge) {
        charge.watch(
                folder.inLayer(),
                child -> written(folder, child.getFileName()).ifPresent(inner -> follow(inner, charge)));
    }

    /** Takes note of a name that has appeared in a folder of the layer. Returns it if it is a folder on both sides. */
    private Optional<Place> written(Place folder, Path name) throws IOException {
        if (!isCounted(folder)) {
            count(folder);
        }
        Place place = folder.child(name);
        noteIfLatecomer(place);
        if (!place.isFolderOnBothSides()) {
            return Optional.empty();
        }
        // One that the host made later is left to a sweep, which looks at its marks.
        if (!isCounted(place)
                && (file == null
                        || Layer.isCopy(place.inLayer())
                        || !Stat.of(place.onHost()).changedAfter(start))) {
            count(place);
        }
        return isCounted(place) ? Optional.of(place) : Optional.empty();
    }

    private void sweep(Stop stop, Deque<Stop> pending) throws IOException {
        Place place = stop.place();
        boolean top = place.path().equals(HostFolder.TOP);
        try {
            place.layer().unlock(place.path());
            Set<Path> names = namesIn(place.inLayer());
            boolean hides = stop.hidden() || Layer.isOpaque(place.inLayer());
            Stat host = Stat.of(place.onHost());
            if (!(top && names.isEmpty()) && !isCounted(place)) {
                if (!top && host.changedAfter(start) && isSeparate(place.layer(), place.path(), hides)) {
                    keep(place, new Count(host, namesIn(place.onHost()), Worth.SEPARATE));
                } else {
                    countLate(place, swept);
                }
            }
            for (Path name : names) {
                if (host.changedAfter(start)) {
                    noteIfLatecomer(place.child(name));
                }
                if (place.child(name).isFolderOnBothSides()) {
                    pending.push(new Stop(place.child(name), hides));
                }
            }
        } catch (IOException e) {
            place.layer().excuse(e, place.path());
        }
    }

    /** A workspace outlasts its counts: the host can add a file, a program edit that, and the host remove it again. */
    private void noteIfLatecomer(Place place) throws IOException {
        Stat host = file == null ? null : Stat.find(place.onHost());
        if (file != null && host != null && host.changedAfter(start)) {
            file.addLatecomer(place.layer(), place.path(), host.changed());
        }
    }

    private boolean isCounted(Place place) {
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
    private Count count(Place place) throws IOException {
        Path onHost = place.onHost();
        Instant written = Stat.of(place.inLayer()).changed();
        Set<Path> names = namesIn(onHost);
        Stat folder = Stat.of(onHost);
        boolean late = !folder.changed().isBefore(written) && folder.changedAfter(start);
        return keep(place, new Count(folder, names, !late || lastGainedAnEntry(onHost, folder, names)));
    }

    /** Counts a folder in which the program first wrote at any time since a moment. */
    private Count countLate(Place place, Instant since) throws IOException {
        Path onHost = place.onHost();
        Set<Path> names = namesIn(onHost);
        Stat folder = Stat.of(onHost);
        return keep(place, new Count(folder, names, !folder.changedAfter(since)));
    }

    private Count keep(Place place, Count count) throws IOException {
        Count first = Objects.requireNonNullElse(counts.putIfAbsent(place, count), count);
        if (file != null && !file.has(place.layer(), place.path())) {
            file.write(place.layer(), place.path(), first);
        }
        return first;
    }

    private static Set<Path> namesIn(Path folder) throws IOException {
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
