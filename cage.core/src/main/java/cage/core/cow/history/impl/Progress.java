package cage.core.cow.history.impl;

import cage.api.Change;
import cage.api.Text;
import cage.core.cow.store.impl.Stat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What has changed since a checkpoint.
 *
 * @param before by name, the regular files among them as the checkpoint has them
 * @param after the same as they are now
 */
public record Progress(List<Change> changes, Map<String, Version> before, Map<String, Version> after) {
    static Progress of(List<Difference> differences, Sources sources) throws IOException {
        Progress progress = new Progress(new ArrayList<>(), new HashMap<>(), new HashMap<>());
        for (Difference difference : differences) {
            Path key = difference.key();
            if (sources.grounds().layerOf(key).isOfRoot()) {
                continue;
            }
            try {
                progress.add(key, listable(difference.from()), listable(difference.to()), sources);
            } catch (IOException e) {
                sources.grounds().layerOf(key).excuse(e, Grounds.pathOf(key));
            }
        }
        progress.changes.sort(Comparator.comparing(Change::path));
        return progress;
    }

    private static @Nullable Node listable(@Nullable Node node) {
        return node == null || node.type() == Node.Type.SPECIAL ? null : node;
    }

    private void add(Path key, @Nullable Node from, @Nullable Node to, Sources sources) throws IOException {
        if (from == null ? to == null : to != null && sources.areEqual(key, from, to)) {
            return;
        }
        String name = sources.grounds().nameOf(key);
        Change.Builder change = to == null
                ? Change.builder(name, Change.Kind.REMOVED).type(typeOf(Objects.requireNonNull(from)))
                : describe(key, to, from == null ? Change.Kind.ADDED : Change.Kind.MODIFIED, sources, after);
        Path onHost = sources.grounds().onHost(key);
        if (from != null) {
            change.before(describe(key, from, Change.Kind.ADDED, sources, before)
                    .hostPath(onHost)
                    .build());
        }
        changes.add(change.hostPath(onHost).build());
    }

    private static Change.Builder describe(
            Path key, Node node, Change.Kind kind, Sources sources, Map<String, Version> files) throws IOException {
        String name = sources.grounds().nameOf(key);
        Change.Builder change = Change.builder(name, kind).type(typeOf(node));
        if (node.type() == Node.Type.LINK) {
            change.linkTarget(Text.path(sources.targetOf(key, node)));
        } else if (node.type() == Node.Type.FILE) {
            change.executable((node.mode() & Stat.OWNER_EXECUTE) != 0);
            files.put(name, new Version(key, node));
        }
        return change;
    }

    private static Change.Type typeOf(Node node) {
        return Node.isFolder(node)
                ? Change.Type.FOLDER
                : node.type() == Node.Type.LINK ? Change.Type.LINK : Change.Type.FILE;
    }
}
