package cage.core.cow.store.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The names that the host had in each folder when the program first wrote there. Overlayfs does not record that a file
 * replaced one of the host's, so nothing else tells a new file from an edited one that the host has removed since.
 *
 * <p>The {@link Caretaker} reports each folder as it appears in the layer. The layer is live and hostile then, so only
 * names are read from it.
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
    private record Count(Stat folder, Set<Path> names, boolean complete) {}

    private record Place(Layer layer, Path path) {}

    private final Map<Place, Count> counts = new ConcurrentHashMap<>();

    private final Instant start;

    public Census(Instant start) {
        this.start = start;
    }

    /** Starts to follow a layer that is still empty. */
    public void begin(Layer layer, Caretaker.Charge charge) {
        Place top = new Place(layer, HostFolder.TOP);
        try (Stream<Path> children = Files.list(layer.source())) {
            Set<Path> names = children.limit(FEW + 1).map(Path::getFileName).collect(Collectors.toSet());
            if (names.size() <= FEW) {
                counts.put(top, new Count(Stat.of(layer.source()), names, true));
            }
        } catch (IOException | UncheckedIOException e) {
            LOG.debug("cannot list {}", layer.source(), e);
        }
        charge.watch(layer.upper(), child -> written(top, child, charge));
    }

    /** Whether the host had, or may have had, a path that it lacks now. Its folder exists on both sides. */
    public boolean mayHaveHad(Layer layer, Path path) throws IOException {
        Count count = count(new Place(layer, HostFolder.parentOf(path)));
        return !count.complete() || count.names().contains(path.getFileName());
    }

    /** Returns the host's folder as it was when the program first wrote there, if that was seen. */
    public Optional<Stat> folderAt(Layer layer, Path path) {
        return Optional.ofNullable(counts.get(new Place(layer, path))).map(Count::folder);
    }

    private void written(Place folder, Path child, Caretaker.Charge charge) throws IOException {
        count(folder);
        Place place = new Place(folder.layer(), folder.path().resolve(child.getFileName()));
        if (Files.isDirectory(child, NOFOLLOW_LINKS)
                && Files.isDirectory(place.layer().source().resolve(place.path()), NOFOLLOW_LINKS)) {
            count(place);
            charge.watch(child, inner -> written(place, inner, charge));
        }
    }

    private Count count(Place place) throws IOException {
        Count known = counts.get(place);
        if (known != null) {
            return known;
        }
        Path onHost = place.layer().source().resolve(place.path());
        Instant written = Stat.of(place.layer().upper().resolve(place.path())).changed();
        Set<Path> names = new HashSet<>();
        Folders.eachChild(onHost, child -> names.add(child.getFileName()));
        Stat folder = Stat.of(onHost);
        boolean late = !folder.changed().isBefore(written) && folder.changedAfter(start);
        Count count = new Count(folder, names, !late || lastGainedAnEntry(onHost, folder, names));
        return Objects.requireNonNullElse(counts.putIfAbsent(place, count), count);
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
