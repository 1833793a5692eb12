package cage.core.cow.history.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.SandboxException;
import cage.api.folders.UserFolders;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Latches;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.Stat;
import cage.core.cow.store.impl.StoreRoom;
import cage.core.cow.store.impl.Windows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Brings a state back while a sandbox runs. The upper folder of a mounted overlay must not be touched, so it writes
 * through the overlay, as a program would. The sandbox's processes see that at once, and their watchers hear of it.
 */
final class Replay {
    private static final long SMALLEST_FILE = 4096;

    private final Sources sources;
    private final Grounds grounds;
    private final Windows windows;
    private final Scan present;
    private final Map<Path, Node> target;
    private final List<Difference> differences;

    /** Plans it, and refuses what only a {@link Rebuild} can do. */
    Replay(Sources sources, Scan present, Map<Path, Node> target) throws IOException {
        this.sources = sources;
        this.present = present;
        this.target = target;
        grounds = sources.grounds();
        windows = grounds.folder().windows().orElseThrow();
        differences = Difference.between(present.state, target, grounds);
        for (Path point : grounds.mountPoints()) {
            spare(point);
        }
        checkCopies();
    }

    /** Returns the files and links that it has put in place. */
    Map<Path, Node> run() throws IOException {
        grounds.shutLatches();
        List<Mason> masons = new ArrayList<>();
        for (Layer layer : grounds.layers()) {
            Path overlay = windows.overlay(layer);
            masons.add(new Mason(layer, overlay, new Latches(() -> overlay, null), sources));
        }
        Function<Path, Mason> masonOf = key -> masons.get(grounds.layerOf(key).number());
        target.forEach((key, node) -> {
            if (node.isSameAs(present.state.get(key))) {
                masonOf.apply(key).keep(key, node);
            }
        });
        Map<Path, Node> placed = new HashMap<>();
        try {
            for (int i = differences.size() - 1; i >= 0; i--) {
                if (needsRoom(differences.get(i))) {
                    masonOf.apply(differences.get(i).key())
                            .remove(differences.get(i).key());
                }
            }
            for (Difference difference : differences) {
                build(difference, masonOf.apply(difference.key()), placed);
            }
        } finally {
            for (Mason mason : masons) {
                mason.finish();
            }
        }
        return placed;
    }

    /** A rename replaces one file or link by another, but no more. */
    private static boolean needsRoom(Difference difference) {
        Node from = difference.from();
        Node to = difference.to();
        return from != null && !(to != null && (Node.isFolder(from) ? Node.isFolder(to) : to.hasContent()));
    }

    private void build(Difference difference, Mason mason, Map<Path, Node> placed) throws IOException {
        Node to = difference.to();
        if (to != null && to.hasContent()) {
            mason.put(difference.key(), to);
            placed.put(difference.key(), to);
        } else if (to != null && Node.isFolder(to)) {
            if (!Node.isFolder(difference.from())) {
                mason.makeFolder(difference.key());
            }
            mason.setMode(difference.key(), to.mode());
        }
    }

    /** The kernel lets this process remove what the sandbox has a mount on, and would then drop the mount. */
    private void spare(Path point) throws SandboxException {
        for (Iterator<Difference> all = differences.iterator(); all.hasNext(); ) {
            Difference difference = all.next();
            boolean above = point.startsWith(difference.key()) && !point.equals(difference.key());
            if (above && difference.to() == null) {
                all.remove();
            } else if (above
                    ? !Node.isFolder(difference.to())
                    : difference.key().startsWith(point)) {
                throw refusal(grounds.nameOf(difference.key()) + " would change, and the sandbox has a mount on "
                        + grounds.nameOf(point));
            }
        }
    }

    /** What comes back from the host is copied with the caller's rights, and into the layer. */
    private void checkCopies() throws IOException {
        long bytes = 0;
        for (Difference difference : differences) {
            Node to = difference.to();
            if (to != null && (to.isHosts() || !target.containsKey(difference.key()))) {
                checkOwner(difference.key());
                bytes = StoreRoom.sum(bytes, Math.max(to.size(), SMALLEST_FILE));
            }
        }
        if (bytes > 0
                && StoreRoom.sum(bytes, bytesThatStay()) > grounds.manifest().cowSize()) {
            throw refusal("the host's files would have to be copied back, and pass the limit cow-size");
        }
    }

    private long bytesThatStay() {
        Stream<Long> copies = present.copies.keySet().stream()
                .map(present.entries::get)
                .filter(Objects::nonNull)
                .map(Stat::size);
        return Stream.concat(target.values().stream().map(Node::size), copies)
                .map(size -> Math.max(size, SMALLEST_FILE))
                .reduce(0L, StoreRoom::sum);
    }

    private void checkOwner(Path key) throws IOException {
        Layer layer = grounds.layerOf(key);
        int command = Stat.of(windows.overlay(layer)).owner();
        int own = Stat.of(layer.source()).owner() == command ? command : UserFolders.callerUid();
        Path onHost = grounds.onHost(key);
        if (Stat.of(onHost).owner() != own
                || !(Files.isSymbolicLink(onHost) || Files.isReadable(onHost))
                || !Files.getAttribute(onHost, "unix:dev", NOFOLLOW_LINKS)
                        .equals(Files.getAttribute(HostFolder.parentOf(onHost), "unix:dev"))) {
            throw refusal(grounds.nameOf(key)
                    + " would have to be copied back, and is unreadable, another user's or a mount");
        }
    }

    private static SandboxException refusal(String cause) {
        return new SandboxException(cause + ". Nothing has changed; stop the sandbox, and roll back then");
    }
}
