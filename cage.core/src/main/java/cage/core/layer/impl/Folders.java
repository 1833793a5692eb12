package cage.core.layer.impl;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads a folder, with checked exceptions only. */
final class Folders {
    interface Visitor {
        void visit(Path child) throws IOException;
    }

    private Folders() {}

    static void eachChild(Path folder, Visitor visitor) throws IOException {
        try (DirectoryStream<Path> children = Files.newDirectoryStream(folder)) {
            for (Path child : children) {
                visitor.visit(child);
            }
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
    }
}
