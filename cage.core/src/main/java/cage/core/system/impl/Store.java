package cage.core.system.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The trees in one home, for one view of the host: containers may share a home.
 *
 * <p>{@code VIEW.index} names the current tree, {@code VIEW-RANDOM}. A tree never changes once an index names it, and an
 * index is replaced by a rename, so JVMs need no lock against each other. Each init holds a shared lock on the
 * {@code etc.use} of its tree, which spares that from removal.
 */
final class Store {
    /** The empty folder of a tree on which the top layer of a writable root lies. */
    static final String TOP = "top";

    /** Cleaners of temporary folders remove files one by one as they age, so a tree is retired well before. */
    private static final long LIFE_MILLIS = TimeUnit.DAYS.toMillis(1);

    /** From the last moment at which a JVM can choose a tree, to the init's lock on it. */
    private static final long GRACE_MILLIS = TimeUnit.MINUTES.toMillis(1);

    private static final String USE = "etc.use";

    /** Others can pass through root's home. */
    private static final FileAttribute<?> OWN_FILE =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));

    private final Path home;
    private final String view;
    private final String boot;
    private final Path indexFile;

    Store(Path home, String view, String boot) {
        this.home = home;
        this.view = view;
        this.boot = boot;
        indexFile = home.resolve(view.concat(".index"));
    }

    Path home() {
        return home;
    }

    Path treeOf(Index index) {
        return home.resolve(index.tree());
    }

    /** Changes when a JVM publishes an index. */
    long generation() {
        return indexFile.toFile().lastModified();
    }

    /** Returns the current index, if its tree can be used. */
    @Nullable
    Index read() {
        Index index = Index.read(indexFile);
        return index != null && index.boot().equals(boot) && isUsable(index) ? index : null;
    }

    /** The tree's etc keeps its fixed time until something in it is removed. */
    boolean isUsable(Index index) {
        File tree = treeOf(index).toFile();
        return Math.abs(System.currentTimeMillis() - index.made()) < LIFE_MILLIS
                && new File(tree, USE).exists()
                && new File(tree, "etc").lastModified() == Survey.GENERATED_MILLIS;
    }

    /** Makes the survey current. The tree stays the same if nothing in it would differ. */
    Index publish(Survey survey) throws IOException {
        String digest = TreeWriter.digest(survey.items());
        Index last = read();
        Index tree = last != null && last.digest().equals(digest) ? last : write(survey, digest);
        Index index = new Index(tree.tree(), boot, tree.made(), digest, tree.bound(), survey.urgent(), survey.others());
        Index replaced = Index.read(indexFile);
        if (replaced != null) {
            // Its time of grace starts now.
            treeOf(replaced).toFile().setLastModified(System.currentTimeMillis());
        }
        Path draft = freshName();
        try {
            Files.move(
                    Files.write(Files.createFile(draft, OWN_FILE), index.toBytes()),
                    indexFile,
                    StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(draft);
        }
        sweep(index);
        return index;
    }

    private Index write(Survey survey, String digest) throws IOException {
        Path tree = Files.createDirectory(freshName());
        try {
            Files.setPosixFilePermissions(tree, TreeWriter.OPEN);
            List<String> bound = TreeWriter.write(survey.items(), tree);
            Files.setPosixFilePermissions(Files.createDirectory(tree.resolve(TOP)), TreeWriter.OPEN);
            Files.createFile(tree.resolve(USE), OWN_FILE);
            for (String other : List.of("var.use", "sys.use", TOP + ".use")) { // for a policy that replaces /etc
                Files.createSymbolicLink(tree.resolve(other), Path.of(USE));
            }
            String name = tree.getFileName().toString();
            return new Index(name, boot, System.currentTimeMillis(), digest, bound, survey.urgent(), survey.others());
        } catch (IOException e) {
            remove(tree);
            throw e;
        }
    }

    private Path freshName() {
        return home.resolve(
                view + "-" + Long.toHexString(ThreadLocalRandom.current().nextLong()));
    }

    private void sweep(Index current) throws IOException {
        for (Path entry : Places.children(home)) {
            boolean ofThisView = entry.getFileName().toString().startsWith(view + "-");
            try {
                FileTime changed = Files.getLastModifiedTime(entry, NOFOLLOW_LINKS);
                long age = System.currentTimeMillis() - changed.toMillis();
                if (!entry.equals(treeOf(current)) && age > GRACE_MILLIS + (ofThisView ? 0 : LIFE_MILLIS)) {
                    removeUnlessHeld(entry);
                }
            } catch (IOException | OverlappingFileLockException e) {
                // Another JVM, or another copy of cage in this one, is removing it. Else the next sweep tries again.
            }
        }
    }

    private static void removeUnlessHeld(Path entry) throws IOException {
        Path use = entry.resolve(USE);
        if (Files.exists(use)) {
            try (FileChannel file = FileChannel.open(use, StandardOpenOption.WRITE)) {
                if (file.tryLock() == null) {
                    return;
                }
                Files.delete(use);
            }
        }
        remove(entry);
    }

    private static void remove(Path path) throws IOException {
        if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
            for (Path child : Places.children(path)) {
                remove(child);
            }
        }
        Files.deleteIfExists(path);
    }
}
