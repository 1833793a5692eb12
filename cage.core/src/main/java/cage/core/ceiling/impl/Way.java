package cage.core.ceiling.impl;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a path of the host leads now.
 *
 * @param end has no link and no dots. It need not exist, so a refusal does not tell whether it does.
 * @param links where each link lies that was followed
 */
record Way(Path end, List<Path> links) {
    /** The kernel's own bound. A link past it stays in the path, and the init follows none. */
    private static final int MOST_LINKS = 40;

    static Way of(Path path) {
        Path whole = path.toAbsolutePath();
        Path end = whole.getRoot();
        List<Path> links = new ArrayList<>();
        Deque<Path> ahead = new ArrayDeque<>();
        whole.forEach(ahead::add);
        while (!ahead.isEmpty()) {
            Path next = end.resolve(ahead.remove()).normalize();
            Path content = links.size() < MOST_LINKS ? contentOf(next) : null;
            if (content == null) {
                end = next;
                continue;
            }
            links.add(next);
            end = content.isAbsolute() ? content.getRoot() : end;
            for (int i = content.getNameCount() - 1; i >= 0; i--) {
                ahead.push(content.getName(i));
            }
        }
        return new Way(end, links);
    }

    /** Returns whether its end or one of its links is at or beneath a path. */
    boolean passesThrough(Path path) {
        return end.startsWith(path) || links.stream().anyMatch(link -> link.startsWith(path));
    }

    private static @Nullable Path contentOf(Path path) {
        try {
            return Files.isSymbolicLink(path) ? Files.readSymbolicLink(path) : null;
        } catch (IOException replaced) {
            return null;
        }
    }
}
