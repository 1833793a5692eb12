package cage.core.plan.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.HostPath;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Finds the names of a file. Only their number is recorded, so that takes a search. */
final class HardLinks extends SimpleFileVisitor<Path> {
    private static final int MOST_ENTRIES = 500_000;

    private final Object key;
    private final Set<Path> names = new LinkedHashSet<>();
    private int entries;

    private HardLinks(Object key) {
        this.key = key;
    }

    static boolean exist(Path file) throws IOException {
        return Files.isRegularFile(file, NOFOLLOW_LINKS) && (int) Files.getAttribute(file, "unix:nlink") > 1;
    }

    /**
     * Returns those at or beneath some paths.
     *
     * @throws IOException with a whole clause as its message, if the search is incomplete
     */
    static Set<Path> of(Path file, List<Path> tops) throws IOException {
        HardLinks search = new HardLinks(
                Files.readAttributes(file, BasicFileAttributes.class).fileKey());
        for (Path top : tops) {
            Files.walkFileTree(top, search);
        }
        return search.names;
    }

    @Override
    public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
        if (++entries > MOST_ENTRIES) {
            throw new IOException("the mounts have more than " + MOST_ENTRIES + " files to search for them");
        }
        if (key.equals(attributes.fileKey())) {
            names.add(file);
        }
        return FileVisitResult.CONTINUE;
    }

    @Override
    public FileVisitResult visitFileFailed(Path file, IOException failure) throws IOException {
        if (failure instanceof NoSuchFileException) {
            return FileVisitResult.CONTINUE;
        }
        throw new IOException(HostPath.of(file) + " cannot be searched for them", failure);
    }
}
