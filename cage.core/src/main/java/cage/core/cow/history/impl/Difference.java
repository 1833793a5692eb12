package cage.core.cow.history.impl;

import cage.core.cow.store.impl.Folders;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.PathBudget;
import cage.core.cow.store.impl.Stat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a program would see at one path in each of two states: the state's node, else the host's, or null for nothing. */
record Difference(Path key, @Nullable Node from, @Nullable Node to) {
    /** A folder to look into. */
    private record Step(Difference sides, boolean onHost) {}

    /**
     * Returns the paths that may differ, each folder before its content. It reads the host's folders only where one
     * state has removed them.
     */
    static List<Difference> between(Map<Path, Node> from, Map<Path, Node> to, Grounds grounds) throws IOException {
        Map<Path, Set<Path>> children = new HashMap<>();
        from.forEach((key, node) -> note(key, node.isSameAs(to.get(key)), children));
        to.keySet().forEach(key -> note(key, from.containsKey(key), children));

        List<Difference> differences = new ArrayList<>();
        PathBudget budget = new PathBudget();
        Node open = Node.bare(Node.Type.FOLDER, 0);
        Deque<Step> pending = new ArrayDeque<>(List.of(new Step(new Difference(HostFolder.TOP, open, open), true)));
        while (!pending.isEmpty()) {
            Step step = pending.pop();
            Difference parent = step.sides();
            Set<Path> keys = new HashSet<>(children.getOrDefault(parent.key, Set.of()));
            if (step.onHost() && Node.isFolder(parent.from) != Node.isFolder(parent.to)) {
                Folders.eachChild(
                        grounds.onHost(parent.key), child -> keys.add(parent.key.resolve(child.getFileName())));
            }
            for (Path key : keys) {
                Stat stat = step.onHost() ? Stat.find(grounds.onHost(key)) : null;
                Node host = stat == null ? null : Node.of(stat, Node.Content.HOSTS);
                Difference sides =
                        new Difference(key, seen(from, key, parent.from, host), seen(to, key, parent.to, host));
                if (sides.from == null ? sides.to != null : !sides.from.isSameAs(sides.to)) {
                    budget.spend(grounds.nameOf(key));
                    differences.add(sides);
                }
                if (Node.isFolder(sides.from) || Node.isFolder(sides.to)) {
                    pending.push(new Step(sides, Node.isFolder(host)));
                }
            }
        }
        return differences;
    }

    /** Lists a key under its folder, that under its own, and so on. */
    private static void note(Path key, boolean passOver, Map<Path, Set<Path>> children) {
        Path at = key;
        while (!passOver
                && !at.equals(HostFolder.TOP)
                && children.computeIfAbsent(HostFolder.parentOf(at), folder -> new HashSet<>())
                        .add(at)) {
            at = HostFolder.parentOf(at);
        }
    }

    private static @Nullable Node seen(Map<Path, Node> state, Path key, @Nullable Node parent, @Nullable Node host) {
        Node node = Node.isFolder(parent) ? state.getOrDefault(key, host) : null;
        return node == null || node.type() == Node.Type.GONE ? null : node;
    }
}
