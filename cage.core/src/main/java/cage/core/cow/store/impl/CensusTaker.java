package cage.core.cow.store.impl;

import cage.core.cow.store.impl.Census.Count;
import cage.core.cow.store.impl.Census.Place;
import cage.core.cow.store.impl.Census.Worth;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the folders that a {@link Census} must count. The {@link Caretaker} reports each as it appears in the layer, which
 * is live and hostile then, so only names are read from it. A sweep makes up for the time in which no JVM watched.
 */
public final class CensusTaker {
    private static final Logger LOG = LoggerFactory.getLogger(CensusTaker.class);

    /** A top folder with no more entries than this is counted before the command starts. */
    private static final int FEW = 1000;

    /** A folder to sweep, and whether one above it hides the host's. */
    private record Stop(Place place, boolean hidden) {}

    private final Census census;
    private final Instant start;
    private final @Nullable CensusFile file;

    public CensusTaker(Census census) {
        this.census = census;
        start = census.start;
        file = census.file;
    }

    /** Counts a small top folder before any program has run. */
    public void begin(Layer layer) {
        try (Stream<Path> children = Files.list(layer.source())) {
            Set<Path> names = children.limit(FEW + 1).map(Path::getFileName).collect(Collectors.toSet());
            if (names.size() <= FEW) {
                census.keep(new Place(layer, HostFolder.TOP), new Count(Stat.of(layer.source()), names, true));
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
            Instant swept = Objects.requireNonNull(file).swept().orElse(start);
            while (!pending.isEmpty()) {
                sweep(pending.pop(), swept, pending);
            }
            file.markSwept(began.isAfter(start) ? began : start);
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
                for (Path name : Census.namesIn(folder.inLayer())) {
                    written(folder, name).ifPresent(pending::push);
                }
            } catch (IOException e) {
                LOG.trace("a path of a layer is gone or shut", e);
            }
        }
    }

    private void follow(Place folder, Caretaker.Charge charge) {
        charge.watch(
                folder.inLayer(),
                child -> written(folder, child.getFileName()).ifPresent(inner -> follow(inner, charge)));
    }

    /** Takes note of a name that has appeared in a folder of the layer. Returns it if it is a folder on both sides. */
    private Optional<Place> written(Place folder, Path name) throws IOException {
        if (!census.isCounted(folder)) {
            census.count(folder);
        }
        Place place = folder.child(name);
        noteIfLatecomer(place);
        if (!place.isFolderOnBothSides()) {
            return Optional.empty();
        }
        // One that the host made later is left to a sweep, which looks at its marks.
        if (!census.isCounted(place)
                && (file == null
                        || Layer.isCopy(place.inLayer())
                        || !Stat.of(place.onHost()).changedAfter(start))) {
            census.count(place);
        }
        return census.isCounted(place) ? Optional.of(place) : Optional.empty();
    }

    private void sweep(Stop stop, Instant swept, Deque<Stop> pending) throws IOException {
        Place place = stop.place();
        boolean top = place.path().equals(HostFolder.TOP);
        try {
            place.layer().unlock(place.path());
            Set<Path> names = Census.namesIn(place.inLayer());
            boolean hides = stop.hidden() || Layer.isOpaque(place.inLayer());
            Stat host = Stat.of(place.onHost());
            if (!(top && names.isEmpty()) && !census.isCounted(place)) {
                if (!top && host.changedAfter(start) && census.isSeparate(place.layer(), place.path(), hides)) {
                    census.keep(place, new Count(host, Census.namesIn(place.onHost()), Worth.SEPARATE));
                } else {
                    census.countLate(place, swept);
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
}
