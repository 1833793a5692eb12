package cage.archive.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Unpacks an archive to a tree without symbolic links, in which any name is safe to open. */
public final class PlainTree {
    private PlainTree() {}

    /** Fills an empty folder. A link to a file inside becomes a hard link, and any other is dropped. */
    public static void unpack(Path archive, Path folder, UnaryOperator<@Nullable String> properties)
            throws IOException {
        ArchiveLimits limits = ArchiveLimits.from(properties);
        Path root = folder.toRealPath();
        limits.checkBytes(Files.size(archive));
        try (InputStream in = Files.newInputStream(archive);
                TarReader tar = new TarReader(in, limits)) {
            RootWriter writer = new RootWriter(root, limits, () -> {});
            for (Member member = tar.next(); member != null; member = tar.next()) {
                writer.add(member, tar);
            }
            writer.finish();
        } catch (IOException e) {
            Interrupts.check();
            throw e;
        }
        Ways ways = new Ways(root);
        // A link may lead through another, so none is dropped until all have been followed.
        forEachLink(root, link -> {
            Optional<Path> file = ways.fileBehind(link);
            if (file.isPresent() && Files.isRegularFile(file.get(), NOFOLLOW_LINKS)) {
                Files.delete(link);
                Files.createLink(link, file.get());
            }
        });
        forEachLink(root, Files::delete);
    }

    private static void forEachLink(Path root, RootTree.Action action) throws IOException {
        Files.walkFileTree(root, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path path, BasicFileAttributes status) throws IOException {
                Interrupts.check();
                if (status.isSymbolicLink()) {
                    action.accept(path);
                }
                return FileVisitResult.CONTINUE;
            }
        });
    }
}
