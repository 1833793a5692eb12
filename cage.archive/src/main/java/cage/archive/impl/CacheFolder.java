package cage.archive.impl;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import cage.api.OutputFiles;
import cage.api.RootCache;
import cage.archive.cache.CacheEntry;
import cage.archive.cache.CacheLocation;
import cage.archive.cache.TreeSync;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * The cache on disk.
 *
 * <pre>
 * DIGEST-v2           a {@link CacheEntry}, whose info has its size and source
 * DIGEST, DIGEST-*    entries that are listed and cleared but not served: another version's, or a damaged one in use
 * seen/STAMP-v2       a link to the entry of a file that was read before
 * work                what the holder of the lock is unpacking or removing, or what a crash left
 * lock                held to add or remove a root
 * </pre>
 */
final class CacheFolder {
    /** Fills an empty folder and returns the size of its files. */
    interface Filler {
        long fill(Path root) throws IOException;
    }

    private interface Update<T> {
        T make() throws IOException;
    }

    static final CacheLocation LOCATION = new CacheLocation("roots", "cage.archive.dir");

    /** Rises whenever an archive would unpack to another tree. Version 1, with no suffix, could lose files. */
    private static final String VERSION = "-v2";

    private final Path folder;
    private final Path seen;
    private final Path work;

    private CacheFolder(Path path) throws IOException {
        folder = LOCATION.requirePrivate(path);
        seen = folder.resolve("seen");
        work = folder.resolve("work");
    }

    static CacheFolder create(Path path) throws IOException {
        LOCATION.create(path);
        return new CacheFolder(path);
    }

    static Optional<CacheFolder> existing(Path path) throws IOException {
        return Files.notExists(path) ? Optional.empty() : Optional.of(new CacheFolder(path));
    }

    /** Returns the root of the file that had this stamp. */
    Optional<Path> recall(String stamp) throws IOException {
        try {
            CacheEntry entry = new CacheEntry(folder.resolve(Files.readSymbolicLink(seen.resolve(stamp + VERSION))));
            return entry.use() ? Optional.of(entry.root()) : Optional.empty();
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    void remember(String stamp, String digest) {
        try {
            Files.createSymbolicLink(Files.createDirectories(seen).resolve(stamp + VERSION), Path.of(digest + VERSION));
        } catch (IOException e) {
            // Someone else was first, or the cache is read-only. At worst the file is hashed again.
        }
    }

    /** Returns the root with this digest, and has it filled if there is none. */
    Path obtain(String digest, String source, Filler filler) throws IOException {
        CacheEntry entry = new CacheEntry(folder.resolve(digest + VERSION));
        return entry.use()
                ? entry.root()
                : locked(() -> {
                    if (!entry.use()) {
                        add(entry, source, filler);
                    }
                    return entry.root();
                });
    }

    /** Returns the roots, the last used first. */
    List<RootCache.Entry> list() throws IOException {
        List<RootCache.Entry> roots = new ArrayList<>();
        for (CacheEntry entry : CacheEntry.in(folder)) {
            CachedRoot.read(entry.info(), entry.root(), entry.digest()).ifPresent(roots::add);
        }
        roots.sort(Comparator.comparing(RootCache.Entry::lastUsed).reversed());
        return List.copyOf(roots);
    }

    /** Removes the roots that no sandbox uses, and returns them. */
    List<RootCache.Entry> clear() throws IOException {
        return locked(() -> {
            List<RootCache.Entry> roots = new ArrayList<>(list());
            for (CacheEntry entry : CacheEntry.in(folder)) {
                if (entry.retire(work)) {
                    OutputFiles.delete(work);
                } else {
                    roots.removeIf(root -> root.folder().equals(entry.root()));
                }
            }
            if (Files.exists(seen)) {
                OutputFiles.delete(Files.move(seen, work, ATOMIC_MOVE));
            }
            return List.copyOf(roots);
        });
    }

    private void add(CacheEntry entry, String source, Filler filler) throws IOException {
        entry.vacate(work);
        OutputFiles.delete(work);
        try {
            CacheEntry draft = new CacheEntry(work);
            draft.begin();
            CachedRoot.write(draft.info(), source, filler.fill(draft.root()));
            TreeSync.sync(work);
            Files.move(work, entry.path(), ATOMIC_MOVE);
        } finally {
            OutputFiles.delete(work);
        }
    }

    /**
     * The kernel frees a file lock when its process dies, but also when any thread of it closes the file. So threads
     * take turns first, on an interned string, which copies of this class in other class loaders share.
     */
    private <T> T locked(Update<T> update) throws IOException {
        synchronized (("cage.archive:" + folder).intern()) {
            try (FileChannel lock = FileChannel.open(folder.resolve("lock"), CREATE, WRITE)) {
                lock.lock();
                OutputFiles.delete(work);
                return update.make();
            }
        }
    }
}
