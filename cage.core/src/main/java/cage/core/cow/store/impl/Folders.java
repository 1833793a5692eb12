package cage.core.cow.store.impl;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads a folder, with checked exceptions only. */
public final class Folders {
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

    public static void eachChild(Path folder, Visitor visitor) throws IOException {
        try (DirectoryStream<Path> children = Files.newDirectoryStream(folder)) {
            for (Path child : children) {
                visitor.visit(child);
            }
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
    }
}
