package cage.core.layer.impl;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.UUID;

/** Walks and removes folders that nothing else writes to. Follows no link. */
final class Trees {
    /** This many names of 255 bytes leave half of PATH_MAX for the path to the tree. */
    private static final int DEEPEST = 7;

    interface Visitor {
        void visit(Path child) throws IOException;
    }

    private Trees() {}

    static void eachChild(Path folder, Visitor visitor) throws IOException {
        try (DirectoryStream<Path> children = Files.newDirectoryStream(folder)) {
            for (Path child : children) {
                visitor.visit(child);
            }
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
    }

    /** Removes a path if it exists, and all beneath it, whatever the depth and the permissions. */
    static void remove(Path top) throws IOException {
        Deque<Path> pending = new ArrayDeque<>();
        pending.push(top);
        while (!pending.isEmpty()) {
            Path next = pending.pop();
            remove(next, next.equals(top) ? 0 : 1, top, pending);
        }
    }

    /** A folder that lies too deep is moved to the top and removed in a later round, so every path stays short. */
    private static void remove(Path path, int depth, Path top, Deque<Path> pending) throws IOException {
        Stat stat = Stat.find(path);
        if (stat != null && stat.isFolder()) {
            if (!stat.allows(Stat.OWNER_ALL)) {
                Stat.chmod(path, Stat.OWNER_ALL);
            }
            if (depth == DEEPEST) {
                if (pending.isEmpty()) {
                    pending.push(top);
                }
                pending.push(
                        Files.move(path, top.resolve(UUID.randomUUID().toString()), StandardCopyOption.ATOMIC_MOVE));
                return;
            }
            eachChild(path, child -> remove(child, depth + 1, top, pending));
        }
        if (depth > 0 || pending.isEmpty()) {
            Files.deleteIfExists(path);
        }
    }
}
