package cage.core.cow.history.impl;

import cage.api.SandboxException;
import cage.core.cow.store.impl.Folders;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.LayerFolder;
import cage.core.cow.store.impl.Manifest;
import cage.core.cow.store.impl.Stat;
import cage.core.cow.store.impl.Windows;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A workspace's folder and its layers, to which the keys of a state lead. */
record Grounds(LayerFolder folder, Manifest manifest, List<Layer> layers) {
    static Path keyOf(Layer layer, Path path) {
        return Path.of(Integer.toString(layer.number())).resolve(path);
    }

    /** Returns the path relative to its layer's folder. */
    static Path pathOf(Path key) {
        return key.getNameCount() == 1 ? HostFolder.TOP : key.subpath(1, key.getNameCount());
    }

    Layer layerOf(Path key) {
        return layers.get(Integer.parseInt(key.getName(0).toString()));
    }

    Path inUpper(Path key) {
        return layerOf(key).upper().resolve(pathOf(key));
    }

    Path onHost(Path key) {
        return layerOf(key).source().resolve(pathOf(key));
    }

    /** Returns what the sandbox calls it. */
    String nameOf(Path key) {
        return layerOf(key).nameOf(pathOf(key));
    }

    /** Describes what the host has, which only folders may lead to. */
    @Nullable
    Stat findOnHost(Path key) throws IOException {
        return Folders.findBeneath(layerOf(key).source(), pathOf(key));
    }

    /** Returns the keys on which a sandbox that runs has a mount. */
    List<Path> mountPoints() throws SandboxException {
        List<Path> keys = new ArrayList<>();
        Windows windows = folder.windows().orElse(null);
        for (Layer layer : layers) {
            if (windows != null) {
                windows.mountPoints(layer).forEach(point -> keys.add(keyOf(layer, point)));
            }
        }
        return keys;
    }

    boolean isLive() {
        return folder.windows().isPresent();
    }

    void shutLatches() throws IOException {
        for (Layer layer : layers) {
            layer.latches().shut();
        }
    }
}
