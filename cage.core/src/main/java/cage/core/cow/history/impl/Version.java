package cage.core.cow.history.impl;

import cage.core.cow.store.impl.Layer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/** The content that a regular file has in some state. It can be opened for as long as that state is there. */
public final class Version {
    private final Path key;
    private final Node node;

    Version(Path key, Node node) {
        this.key = key;
        this.node = node;
    }

    /** Returns the one that is in a layer's upper folder at the time. */
    public static Version inUpper(Layer layer, Path path) {
        return new Version(Grounds.keyOf(layer, path), Node.bare(Node.Type.FILE, 0));
    }

    InputStream open(Sources sources) throws IOException {
        return sources.open(key, node);
    }
}
