package cage.core.cow.store.impl;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.NavigableMap;
import java.util.SortedMap;
import org.jspecify.annotations.Nullable;

/** Reads a folder, with checked exceptions only. */
public final class Folders {
    private static final Path FIRST_NAME = Path.of("\1");
    private static final Path BEYOND_LAST_NAME = StoredPaths.relative("/" + "%FF".repeat(256));

    public interface Visitor {
        void visit(Path child) throws IOException;
    }

    private Folders() {}

    /** Returns the path, or the nearest folder above it that exists. */
    static Path existingPart(Path path) {
        Path parent = path.getParent();
        return parent == null || Files.exists(path) ? path : existingPart(parent);
    }

    /** Resolves the links in as much of an absolute path as exists. */
    public static Path real(Path path) throws IOException {
        Path existing = existingPart(path);
        Path real = existing.toRealPath();
        return existing.equals(path) ? real : real.resolve(path.subpath(existing.getNameCount(), path.getNameCount()));
    }

    /** Describes a relative path, or returns null unless only folders lead to it. */
    public static @Nullable Stat findBeneath(Path top, Path path) throws IOException {
        Path reached = top;
        Stat stat = Stat.find(top);
        for (int i = 0; !path.equals(HostFolder.TOP) && i < path.getNameCount(); i++) {
            reached = reached.resolve(path.getName(i));
            stat = stat != null && stat.isFolder() ? Stat.find(reached) : null;
        }
        return stat;
    }

    /** Returns a view of the entries whose paths lie in a folder. Paths are sorted by their bytes. */
    public static <T> SortedMap<Path, T> beneath(NavigableMap<Path, T> all, Path folder) {
        return all.subMap(folder.resolve(FIRST_NAME), folder.resolve(BEYOND_LAST_NAME));
    }

    public static void eachChild(Path folder, Visitor visitor) throws IOException {
        // Without the dot, Java would wait for ever on a FIFO that a program has put in the folder's place.
        try (DirectoryStream<Path> children = Files.newDirectoryStream(folder.resolve(HostFolder.HERE))) {
            for (Path child : children) {
                visitor.visit(folder.resolve(child.getFileName()));
            }
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
    }
}
