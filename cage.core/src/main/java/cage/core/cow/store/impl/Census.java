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

    /**
     * One folder and the names in it.
     *
     * @param complete false if the host removed something between the program's first write and the count
     */
    record Count(Stat folder, Set<Path> names, boolean complete) {}

    private record Place(Layer layer, Path path) {}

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
        Place top = new Place(layer, HostFolder.TOP);
        charge.watch(layer.upper(), child -> written(top, child, charge));
    }

    /** Counts each folder in which a workspace's programs have written. What fails is left for a later sweep. */
    public void sweep(List<Layer> layers) {
        Instant began = Instant.now().minus(FileClock.LONGEST_TICK);
        Deque<Place> pending = new ArrayDeque<>();
        layers.forEach(layer -> pending.add(new Place(layer, HostFolder.TOP)));
        try {
            while (!pending.isEmpty()) {
                sweep(pending.pop(), pending);
            }
            Objects.requireNonNull(file).markSwept(began.isAfter(start) ? began : start);
        } catch (IOException e) {
            LOG.debug("cannot count the host's folders", e);
        }
    }

    /** Counts a folder that an apply has just made, and from which nothing can be missing. */
    public void countNew(Layer layer, Path path) throws IOException {
        Path onHost = layer.source().resolve(path);
        keep(new Place(layer, path), new Count(Stat.of(onHost), namesIn(onHost), true));
    }

    /** Whether the host had, or may have had, a path that it lacks now. Its folder exists on both sides. */
    public boolean mayHaveHad(Layer layer, Path path) throws IOException {
        Place place = new Place(layer, HostFolder.parentOf(path));
        Count known = find(place);
        Count count = known != null ? known : file == null ? count(place) : countLate(place, start);
        return !count.complete() || count.names().contains(path.getFileName());
    }

    /** Returns the host's folder as it was when the program first wrote there, if that was seen. */
    public Optional<Stat> folderAt(Layer layer, Path path) throws IOException {
        return Optional.ofNullable(find(new Place(layer, path))).map(Count::folder);
    }

    private void written(Place folder, Path child, Caretaker.Charge charge) throws IOException {
        if (!isCounted(folder)) {
            count(folder);
        }
        Place place = new Place(folder.layer(), folder.path().resolve(child.getFileName()));
        if (isFolderOnBothSides(place)) {
            if (!isCounted(place)) {
                count(place);
            }
            charge.watch(child, inner -> written(place, inner, charge));
        }
    }

    private void sweep(Place place, Deque<Place> pending) throws IOException {
        Layer layer = place.layer();
        try {
            layer.unlock(place.path());
            Set<Path> names = namesIn(layer.upper().resolve(place.path()));
            if (!(names.isEmpty() && place.path().equals(HostFolder.TOP)) && !isCounted(place)) {
                countLate(place, swept);
            }
            names.stream()
                    .map(name -> new Place(layer, place.path().resolve(name)))
                    .filter(Census::isFolderOnBothSides)
                    .forEach(pending::push);
        } catch (IOException e) {
            layer.excuse(e, place.path());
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
        Path onHost = place.layer().source().resolve(place.path());
        Instant written = Stat.of(place.layer().upper().resolve(place.path())).changed();
        Set<Path> names = namesIn(onHost);
        Stat folder = Stat.of(onHost);
        boolean late = !folder.changed().isBefore(written) && folder.changedAfter(start);
        return keep(place, new Count(folder, names, !late || lastGainedAnEntry(onHost, folder, names)));
    }

    /** Counts a folder in which the program first wrote at any time since a moment. */
    private Count countLate(Place place, Instant since) throws IOException {
        Path onHost = place.layer().source().resolve(place.path());
        Set<Path> names = namesIn(onHost);
        Stat folder = Stat.of(onHost);
        return keep(place, new Count(folder, names, !folder.changedAfter(since)));
    }

    private Count keep(Place place, Count count) throws IOException {
        Count first = Objects.requireNonNullElse(counts.putIfAbsent(place, count), count);
        if (file != null) {
            file.write(place.layer(), place.path(), first);
        }
        return first;
    }

    private static boolean isFolderOnBothSides(Place place) {
        return Files.isDirectory(place.layer().upper().resolve(place.path()), NOFOLLOW_LINKS)
                && Files.isDirectory(place.layer().source().resolve(place.path()), NOFOLLOW_LINKS);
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
