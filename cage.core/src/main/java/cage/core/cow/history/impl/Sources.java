package cage.core.cow.history.impl;

import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Slice;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads a node's content, wherever it is. */
record Sources(Grounds grounds, CheckpointLog log) {
    InputStream open(Path key, Node file) throws IOException {
        if (file.content() == null) {
            return Slice.of(grounds.layerOf(key).openAgain(Grounds.pathOf(key)));
        }
        if (!file.isHosts()) {
            return log.open(file);
        }
        try (HostFolder host = new HostFolder(grounds.layerOf(key).source())) {
            return host.read(Grounds.pathOf(key));
        }
    }

    Path targetOf(Path key, Node link) throws IOException {
        if (link.content() == null || link.isHosts()) {
            return Files.readSymbolicLink(link.isHosts() ? grounds.onHost(key) : grounds.inUpper(key));
        }
        return log.targetOf(link);
    }

    /** Whether a path has the same type, permissions and content on both sides. */
    boolean areEqual(Path key, Node one, Node other) throws IOException {
        if (one.type() != other.type() || (one.mode() & 0777) != (other.mode() & 0777) || one.size() != other.size()) {
            return false;
        }
        if (one.type() != Node.Type.FILE) {
            return one.type() != Node.Type.LINK || targetOf(key, one).equals(targetOf(key, other));
        }
        try (InputStream first = open(key, one);
                InputStream second = open(key, other)) {
            return Slice.match(first, second);
        } catch (AccessDeniedException unreadable) {
            return false;
        }
    }
}
