package cage.core.cow.history.impl;

import cage.api.SandboxException;
import cage.core.cow.store.impl.Baselines;
import cage.core.cow.store.impl.FileClock;
import cage.core.cow.store.impl.Holder;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Returns a workspace to the state of a page. Its {@link Intent} lets the next caller finish one that was cut short. */
final class Rollback {
    private final Sources sources;
    private final Grounds grounds;
    private final CheckpointLog log;
    private final int page;
    private final Map<Path, Node> target;

    Rollback(Sources sources, int page) throws SandboxException {
        this.sources = sources;
        this.page = page;
        grounds = sources.grounds();
        log = sources.log();
        target = log.stateAt(page);
    }

    void run() throws IOException {
        Path workspace = grounds.folder().path();
        Scan present = scan();
        Replay replay = grounds.isLive() ? new Replay(sources, present, target) : null;
        new Baselines(workspace).revoke(page);
        boolean endsWithThisJvm =
                Holder.read(workspace).filter(Holder::isTiedToThisJvm).isPresent();
        Intent intent = Intent.declare(workspace, page, replay != null && !endsWithThisJvm);
        boolean done = false;
        try {
            record(present, replay != null ? replay.run() : new Rebuild(sources, present, target).run());
            done = true;
        } finally {
            if (!done && replay != null) {
                Intent.declare(workspace, page, true);
            }
        }
        intent.fulfil();
    }

    /** What is to go whole is not looked into, so a step that left too much to list can be undone too. */
    private Scan scan() throws IOException {
        List<Path> points = grounds.mountPoints();
        return new Scan(
                grounds,
                log.last(),
                key -> Node.isFolder(target.get(key)) || points.stream().anyMatch(point -> point.startsWith(key)));
    }

    /** Notes which files of the upper folders now have the target's content, and which are mere copies. */
    private void record(Scan before, Map<Path, Node> placed) throws IOException {
        Instant ended = Instant.now();
        FileClock.await(ended, grounds.folder().path());
        Scan after = scan();
        Map<Path, Node> state = new HashMap<>(target);
        state.replaceAll((key, node) -> node.stamped(null));
        Map<Path, Node.Stamp> copies = new HashMap<>();
        List<Path> written = new ArrayList<>();
        after.entries.forEach((key, stat) -> {
            Node.Stamp stamp = Node.Stamp.of(stat);
            Node wanted = placed.getOrDefault(key, target.get(key));
            boolean fresh = placed.containsKey(key) && wanted != null && wanted.looksLike(Node.of(stat, null));
            Node.Stamp earlier = before.copies.get(key);
            if (stat.isFolder()) {
                // Its first stamp tells since when it hides the host's.
                copies.put(key, earlier != null && earlier.inode() == stat.inode() ? earlier : stamp);
            } else if (stamp.equals(earlier) || (fresh && !target.containsKey(key))) {
                copies.put(key, stamp);
            } else if (wanted != null && wanted.hasContent() && !stamp.changed().isAfter(ended)) {
                state.put(key, wanted.stamped(fresh || wanted.isSameAs(after.state.get(key)) ? stamp : null));
            }
            if (fresh && stat.isFile()) {
                written.add(key);
            }
        });
        Flush.files(grounds, written, (key, file) -> {});
        Flush.folders(grounds, after, before.state);
        if (grounds.isLive()) {
            copies.keySet().removeIf(key -> !after.shared.contains(key) && Node.isFolder(target.get(key)));
            Copies.write(grounds.folder().path(), copies);
        } else {
            Copies.delete(grounds.folder().path());
        }
        try (CheckpointLog.Draft draft = log.new Draft()) {
            draft.addRollback(page, state);
        }
        log.refresh();
    }
}
