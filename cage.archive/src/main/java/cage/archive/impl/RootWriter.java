package cage.archive.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Writes the members of an archive beneath a root.
 *
 * <p>Two rules keep everything inside. A name has no {@code ..}. Each step on the way to it is a real folder, and a
 * folder is never replaced.
 */
final class RootWriter {
    private final RootTree tree;
    private final Runnable progress;

    RootWriter(Path root, ArchiveLimits limits, Runnable progress) throws IOException {
        tree = new RootTree(root, Modes.OF_ARCHIVE, limits, progress);
        this.progress = progress;
    }

    void add(Member member, TarReader data) throws IOException {
        Path path = locate(member.name());
        if (member.kind() != Member.Kind.FOLDER || !path.equals(tree.root())) {
            tree.add(path, member, data, member.kind() == Member.Kind.HARD_LINK ? locate(member.link()) : path);
        }
        progress.run();
    }

    void finish() throws IOException {
        tree.finish();
    }

    /** Returns the place of a name, and makes the folders above it that the archive left out. */
    private Path locate(RawName name) throws IOException {
        List<String> steps = name.steps();
        Path path = tree.root();
        for (int i = 0; i < steps.size(); i++) {
            path = path.resolve(RawName.toPath(steps.get(i)));
            boolean isLast = i == steps.size() - 1;
            if (!isLast && !tree.isKnownFolder(path) && !Files.isDirectory(path, NOFOLLOW_LINKS)) {
                if (Files.exists(path, NOFOLLOW_LINKS)) {
                    throw new IOException(name + " lies beneath a link or a file, which could lead out of the root");
                }
                tree.addMissingFolder(path);
            }
        }
        return path;
    }
}
