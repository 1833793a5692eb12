package cage.api.output.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import java.util.UUID;

/** Removes a tree. A folder that lies deep is moved to the top and removed later, so that every path stays short. */
public final class TreeRemoval {
    /** This many names of 255 bytes leave half of PATH_MAX for the path to the tree. */
    private static final int DEEPEST = 7;

    private static final Set<PosixFilePermission> OWNER_ALL = PosixFilePermissions.fromString("rwx------");

    private final Path top;
    private final Deque<Path> moved = new ArrayDeque<>();

    private TreeRemoval(Path top) {
        this.top = top;
    }

    /** Removes a path if it exists, and follows no link. */
    public static void remove(Path top) throws IOException {
        TreeRemoval removal = new TreeRemoval(top);
        removal.empty(top, 0);
        while (!removal.moved.isEmpty()) {
            removal.remove(removal.moved.pop(), 1);
        }
        Files.deleteIfExists(top);
    }

    private void remove(Path path, int depth) throws IOException {
        empty(path, depth);
        Files.deleteIfExists(path);
    }

    private void empty(Path path, int depth) throws IOException {
        if (!Files.isDirectory(path, NOFOLLOW_LINKS)) {
            return;
        }
        if (!Files.getPosixFilePermissions(path).containsAll(OWNER_ALL)) {
            Files.setPosixFilePermissions(path, OWNER_ALL);
        }
        if (depth == DEEPEST) {
            moved.push(Files.move(path, top.resolve(UUID.randomUUID().toString()), StandardCopyOption.ATOMIC_MOVE));
            return;
        }
        // Without the dot, Java would wait for ever on a FIFO that a program has put in the folder's place.
        try (DirectoryStream<Path> children = Files.newDirectoryStream(path.resolve("."))) {
            for (Path child : children) {
                remove(path.resolve(child.getFileName()), depth + 1);
            }
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
    }
}
