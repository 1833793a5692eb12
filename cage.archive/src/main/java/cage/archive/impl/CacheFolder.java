package cage.archive.impl;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import cage.api.OutputFiles;
import cage.api.RootCache;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * The cache on disk.
 *
 * <pre>
 * DIGEST-v2/root      a root. Its entry appears and vanishes by a rename, so readers need no lock
 * DIGEST-v2/root.use  a sandbox's init holds a shared lock on it; the root is removed only under the exclusive one
 * DIGEST-v2/info      its size and source; the time of this file is its last use
 * DIGEST-v2/whole     made first and never used, so a cleaner that deletes files by age takes it before any of the root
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

    /** Rises whenever an archive would unpack to another tree. Version 1, with no suffix, could lose files. */
    private static final String VERSION = "-v2";

    private static final int DIGEST_CHARS = 64;
    private static final String ENTRY_GLOB = "[0-9a-f]".repeat(DIGEST_CHARS) + "{,-v*}";
    private static final String ROOT = "root";
    private static final String USE = ROOT + ".use";
    private static final String INFO = "info";
    private static final String WHOLE = "whole";

    private final Path folder;
    private final Path seen;
    private final Path work;

    private CacheFolder(Path path) throws IOException {
        folder = CacheLocation.requirePrivate(path);
        seen = folder.resolve("seen");
        work = folder.resolve("work");
    }

    static CacheFolder create(Path path) throws IOException {
        CacheLocation.create(path);
        return new CacheFolder(path);
    }

    static Optional<CacheFolder> existing(Path path) throws IOException {
        return Files.notExists(path) ? Optional.empty() : Optional.of(new CacheFolder(path));
    }

    /** Returns the root of the file that had this stamp. */
    Optional<Path> recall(String stamp) throws IOException {
        try {
            return use(folder.resolve(Files.readSymbolicLink(seen.resolve(stamp + VERSION))));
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
        Path entry = folder.resolve(digest + VERSION);
        Optional<Path> root = use(entry);
        return root.isPresent()
                ? root.get()
                : locked(() -> {
                    if (use(entry).isEmpty()) {
                        add(entry, source, filler);
                    }
                    return entry.resolve(ROOT);
                });
    }

    /** Returns the roots, the last used first. */
    List<RootCache.Entry> list() throws IOException {
        List<RootCache.Entry> roots = new ArrayList<>();
        for (Path entry : entries()) {
            read(entry).ifPresent(roots::add);
        }
        roots.sort(Comparator.comparing(RootCache.Entry::lastUsed).reversed());
        return List.copyOf(roots);
    }

    /** Removes the roots that no sandbox uses, and returns them. */
    List<RootCache.Entry> clear() throws IOException {
        return locked(() -> {
            List<RootCache.Entry> roots = new ArrayList<>(list());
            for (Path entry : entries()) {
                if (!removeUnlessInUse(entry)) {
                    roots.removeIf(root -> root.folder().startsWith(entry));
                }
            }
            if (Files.exists(seen)) {
                remove(seen);
            }
            return List.copyOf(roots);
        });
    }

    private static Optional<CachedRoot> read(Path entry) throws IOException {
        String digest = String.valueOf(entry.getFileName()).substring(0, DIGEST_CHARS);
        return CachedRoot.read(entry.resolve(INFO), entry.resolve(ROOT), digest);
    }

    private List<Path> entries() throws IOException {
        List<Path> entries = new ArrayList<>();
        try (DirectoryStream<Path> found = Files.newDirectoryStream(folder, ENTRY_GLOB)) {
            found.forEach(entries::add);
        }
        return entries;
    }

    private static Optional<Path> use(Path entry) {
        if (!Stream.of(WHOLE, INFO, USE, ROOT).map(entry::resolve).allMatch(Files::exists)) {
            return Optional.empty();
        }
        try {
            Files.setLastModifiedTime(entry.resolve(INFO), FileTime.from(Instant.now()));
        } catch (IOException e) {
            // A cache that was filled while an image was built may be read-only now, and still serves.
        }
        return Optional.of(entry.resolve(ROOT));
    }

    private void add(Path entry, String source, Filler filler) throws IOException {
        // Someone deleted a part of it. A mount follows a rename, so a sandbox keeps the rest.
        if (Files.exists(entry) && !removeUnlessInUse(entry)) {
            Files.move(entry, entry.resolveSibling(entry.getFileName() + "-" + UUID.randomUUID()), ATOMIC_MOVE);
        }
        try {
            Files.createFile(Files.createDirectory(work).resolve(WHOLE));
            Files.createFile(work.resolve(USE));
            long size = filler.fill(Files.createDirectory(work.resolve(ROOT)));
            CachedRoot.write(work.resolve(INFO), source, size);
            TreeSync.sync(work);
            Files.move(work, entry, ATOMIC_MOVE);
        } finally {
            OutputFiles.delete(work);
        }
    }

    private boolean removeUnlessInUse(Path entry) throws IOException {
        try (FileChannel use = FileChannel.open(entry.resolve(USE), WRITE)) {
            if (use.tryLock() == null) {
                return false;
            }
            // From here on the entry is not served, and an init that has opened the file finds it gone.
            Files.delete(entry.resolve(USE));
        } catch (NoSuchFileException e) {
            // No sandbox can start on it.
        }
        remove(entry);
        return true;
    }

    private void remove(Path tree) throws IOException {
        OutputFiles.delete(Files.move(tree, work, ATOMIC_MOVE));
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
