package cage.core.cow.history.impl;

import cage.api.SandboxException;
import cage.core.cow.store.impl.FileClock;
import cage.core.cow.store.impl.Slice;
import cage.core.cow.store.impl.StoreRoom;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Adds the present state to the log. */
final class Checkpoint {
    private final Grounds grounds;
    private final CheckpointLog log;
    private final Instant began = Instant.now();
    private final Scan scan;

    /** The names of each file that has changed since the last page. */
    private final Map<Node.Stamp, List<Path>> changed = new HashMap<>();

    Checkpoint(Grounds grounds, CheckpointLog log) throws IOException {
        this.grounds = grounds;
        this.log = log;
        FileClock.await(began, grounds.folder().path());
        scan = new Scan(grounds, log.last(), key -> true);
        scan.state.forEach((key, node) -> {
            Node.Stamp stamp = node.stamp();
            if (stamp != null && node.content() == null) {
                changed.computeIfAbsent(stamp, same -> new ArrayList<>()).add(key);
            }
        });
    }

    boolean isSameAs(Map<Path, Node> state) {
        return state.size() == scan.state.size()
                && state.entrySet().stream()
                        .allMatch(entry -> entry.getValue().isSameAs(scan.state.get(entry.getKey())));
    }

    void take(String label) throws IOException {
        List<Path> firsts =
                changed.values().stream().map(names -> names.get(0)).sorted().toList();
        long bytes = firsts.stream().map(key -> nodeAt(key).size()).reduce(log.bytes(), StoreRoom::sum);
        try {
            StoreRoom.require(
                    grounds.folder().path(),
                    StoreRoom.sum(bytes, StoreRoom.ofLayers(scan.bytes(), grounds.manifest())));
        } catch (SandboxException full) {
            Path largest = firsts.stream()
                    .max(Comparator.comparing(key -> nodeAt(key).size()))
                    .orElseThrow(() -> full);
            throw new SandboxException(
                    full.getMessage() + ". The largest file to record is " + grounds.nameOf(largest) + ", of "
                            + nodeAt(largest).size() + " bytes",
                    full);
        }
        Flush.folders(grounds, scan, log.last());
        try (CheckpointLog.Draft draft = log.new Draft()) {
            List<Path> files = new ArrayList<>();
            for (Path key : firsts) {
                if (nodeAt(key).type() == Node.Type.FILE) {
                    files.add(key);
                } else {
                    addLink(key, draft);
                }
            }
            Flush.files(grounds, files, (key, file) -> {
                settle(
                        key,
                        draft.addFile(nodeAt(key), Slice.of(file, 0, nodeAt(key).size())));
            });
            // A running program removed these before they were read.
            scan.state.values().removeIf(node -> node.hasContent() && node.content() == null);
            draft.addCheckpoint(label, scan.state);
        }
        log.refresh();
    }

    private void addLink(Path key, CheckpointLog.Draft draft) throws IOException {
        Path target;
        try {
            target = Files.readSymbolicLink(grounds.inUpper(key));
        } catch (IOException e) {
            grounds.layerOf(key).excuse(e, Grounds.pathOf(key));
            return;
        }
        settle(key, draft.addLink(nodeAt(key), target));
    }

    /** A write in the same tick of the clock would leave a younger stamp as it is. */
    private void settle(Path key, Node stored) {
        Node.Stamp stamp = Objects.requireNonNull(stored.stamp());
        for (Path name : changed.getOrDefault(stamp, List.of(key))) {
            scan.state.put(name, stamp.changed().isAfter(began) ? stored.stamped(null) : stored);
        }
    }

    private Node nodeAt(Path key) {
        return Objects.requireNonNull(scan.state.get(key));
    }
}
