package cage.core.cow.history.impl;

import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.Stat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Makes the upper folders hold a state and nothing else, while no sandbox runs. It can be repeated from wherever it
 * stopped. For the present state, no step changes what a sandbox would see.
 */
final class Rebuild {
    private final Grounds grounds;
    private final Scan present;
    private final NavigableMap<Path, Node> target;
    private final List<Mason> masons = new ArrayList<>();

    Rebuild(Sources sources, Scan present, Map<Path, Node> target) throws IOException {
        grounds = sources.grounds();
        this.present = present;
        this.target = new TreeMap<>(target);
        for (Layer layer : grounds.layers()) {
            masons.add(new Mason(layer, layer.upper(), layer.latches(), sources));
        }
    }

    /** Returns the files and links that it has put in place. */
    Map<Path, Node> run() throws IOException {
        // A folder that hides the host's merges only once it has a whiteout for each name that is to stay hidden.
        List<Path> merging = new ArrayList<>();
        for (Map.Entry<Path, Node> entry : target.entrySet()) {
            if (!entry.getValue().hasContent() && shape(entry.getKey(), entry.getValue())) {
                merging.add(entry.getKey());
            }
        }
        for (Path key : merging) {
            merge(key);
        }
        for (Path key : present.entries.keySet()) {
            if (!target.containsKey(key) && Node.isFolder(target.get(HostFolder.parentOf(key)))) {
                masonOf(key).remove(key);
            }
        }
        Map<Path, Node> missing = new TreeMap<>();
        target.forEach((key, node) -> {
            if (node.isSameAs(present.state.get(key))) {
                masonOf(key).keep(key, node);
            } else if (node.hasContent()) {
                missing.put(key, node);
            }
        });
        for (Map.Entry<Path, Node> entry : missing.entrySet()) {
            Stat there = present.entries.get(entry.getKey());
            if (there != null && there.isFolder()) {
                masonOf(entry.getKey()).remove(entry.getKey());
            }
            masonOf(entry.getKey()).put(entry.getKey(), entry.getValue());
        }
        for (Mason mason : masons) {
            mason.finish();
        }
        return missing;
    }

    /** Sees to a folder or a whiteout. Returns whether it is a folder that both sides had before. */
    private boolean shape(Path key, Node node) throws IOException {
        Stat there = present.entries.get(key);
        Node.Type type = there == null ? null : Node.of(there, null).type();
        Mason mason = masonOf(key);
        if (type == node.type()) {
            if (there != null && there.isFolder() && there.access() != node.mode()) {
                mason.setMode(key, node.mode());
            }
            return present.shared.contains(key);
        }
        mason.remove(key);
        if (node.type() == Node.Type.FOLDER) {
            mason.makeFolder(key);
            mason.setMode(key, node.mode());
        } else if (grounds.findOnHost(key) != null) {
            grounds.layerOf(key).whiteOut(Grounds.pathOf(key));
        }
        return false;
    }

    private void merge(Path key) throws IOException {
        Path folder = grounds.inUpper(key);
        if (Layer.isOpaque(folder)) {
            grounds.layerOf(key).latches().open(Grounds.pathOf(key), Stat.of(folder), Stat.OWNER_ALL);
            Layer.merge(folder);
        }
    }

    private Mason masonOf(Path key) {
        return masons.get(grounds.layerOf(key).number());
    }
}
