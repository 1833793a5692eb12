package cage.core.cow.impl;

import cage.core.cow.history.impl.CheckpointLog;
import cage.core.cow.store.impl.Caretaker;
import cage.core.cow.store.impl.Census;
import cage.core.cow.store.impl.CensusTaker;
import cage.core.cow.store.impl.Holder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.LayerFolder;
import cage.core.cow.store.impl.Manifest;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Watches a workspace while this JVM runs a command in it, so that the {@link Census} is exact. Without one, the
 * census must go by what it finds later.
 */
public final class Follower implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Follower.class);

    private final CensusTaker census;
    private final List<Layer> layers;
    private final Caretaker.Charge charge;
    private final List<GitIndex> indexes = new ArrayList<>();
    private boolean closed;

    /** Starts to follow a workspace that was just swept. The cleanup runs if this is collected. */
    Follower(Path path, Manifest manifest, Closeable cleanup) throws IOException {
        census = new CensusTaker(new Census(manifest, path));
        layers = manifest.layersIn(LayerFolder.at(path));
        for (Layer layer : layers) {
            GitIndex.hold(layer, manifest.start()).ifPresent(indexes::add);
        }
        charge = Caretaker.lookAfter(this, cleanup);
        layers.forEach(layer -> census.follow(layer, charge));
    }

    /** Follows the workspace of a sandbox that another JVM has started, if it is in this one's store. */
    public static Optional<Follower> of(String workspace, String sandbox) {
        try {
            Path path = LayerFolder.allKept().get(workspace);
            if (path == null || !Holder.read(path).map(Holder::sandbox).equals(Optional.of(sandbox))) {
                return Optional.empty();
            }
            try (Visit visit = Visit.begin(workspace, path, new CheckpointLog(path), false)) {
                visit.sweep();
                return Optional.of(new Follower(path, visit.manifest, () -> {}));
            }
        } catch (IOException e) {
            LOG.debug("cannot follow the workspace {}", workspace, e);
            return Optional.empty();
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            charge.release();
            layers.forEach(census::catchUp);
            indexes.forEach(GitIndex::storeForLater);
        }
    }
}
