package cage.image.cache.impl;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import cage.api.Image;
import cage.api.ImageReference;
import cage.api.OutputFiles;
import cage.archive.cache.CacheEntry;
import cage.archive.cache.TreeSync;
import cage.image.manifest.impl.RunDefaults;
import cage.image.source.impl.ChosenImage;
import cage.image.source.impl.Downloads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The cache on disk. Finding an image takes no lock.
 *
 * <pre>
 * DIGEST-v1        a {@link CacheEntry}, named for its manifest; its info is a {@link CachedImage}
 * DIGEST-v1/blobs  its {@link Downloads}
 * DIGEST-v*        entries that are listed and pruned but not served: another version's, or a damaged one in use
 * names/HASH-v1    {@link NameRecords}
 * work/DIGEST-v1   an entry that is being made, or what a pull left that was killed; see {@link WorkArea}
 * work/UUID        an archive that is being read, or entries that are being deleted
 * lock, threads    {@link CacheLocks}
 * </pre>
 */
public final class ImageCache {
    /** The layers of an image, as one source has them. */
    public interface Layers {
        /** Fills an empty root and returns the size of its files. */
        long unpack(Path root, Downloads downloads) throws IOException;

        /** Fails unless the source has every layer. */
        void verify(Downloads downloads) throws IOException;
    }

    /** Rises whenever an image would unpack to another tree, or its configuration would be read in another way. */
    static final String VERSION = "-v1";

    private static final String NAMES = "names";

    private final Path folder;
    private final Clock clock;
    private final CacheLocks locks;
    private final NameRecords names;
    private final WorkArea work;

    /** Takes a folder that exists and is private. */
    public ImageCache(Path folder, String architecture, Clock clock) {
        this.folder = folder;
        this.clock = clock;
        locks = new CacheLocks(folder);
        names = new NameRecords(folder.resolve(NAMES), architecture);
        work = new WorkArea(folder.resolve("work"), locks, clock);
    }

    public Optional<CachedImage> find(CacheKey name) throws IOException {
        Optional<String> entry = names.find(name);
        return entry.isPresent() && entry.get().endsWith(VERSION)
                ? use(new CacheEntry(folder.resolve(entry.get())))
                : Optional.empty();
    }

    /** Returns the folders of which one changes before {@link #find} gives another answer than this image. */
    public static List<Path> witnesses(Path folder, CachedImage image) {
        return List.of(folder, folder.resolve(NAMES), image.entry().path());
    }

    /** Lets names lead to an image. A cache that is read-only stays as it is. */
    public void name(CachedImage image, List<CacheKey> all) throws IOException {
        String entry = image.entry().name();
        List<CacheKey> changed = new ArrayList<>();
        for (CacheKey name : all) {
            if (!names.find(name).equals(Optional.of(entry))) {
                changed.add(name);
            }
        }
        if (!changed.isEmpty() && Files.isWritable(folder)) {
            locks.briefly(() -> {
                for (CacheKey name : changed) {
                    names.put(name, entry);
                }
                return true;
            });
            Directories.sync(folder.resolve(NAMES));
            Directories.sync(folder);
        }
    }

    /**
     * Returns an image, and has it unpacked if there is none. Of those who ask for the same one, one does that. The others
     * must show that they have its layers too, or a copy of a manifest would open any image in the cache.
     */
    public CachedImage obtain(ChosenImage image, Layers layers) throws IOException {
        CacheEntry entry = new CacheEntry(folder.resolve(image.digest().hex() + VERSION));
        while (true) {
            if (use(entry).isEmpty()) {
                try (WorkArea.Bench bench = work.take(entry.name())) {
                    if (use(entry).isEmpty()) {
                        return add(entry, bench, image.configuration().defaults(), layers);
                    }
                }
            }
            try (ScratchFolder scratch = scratch()) {
                layers.verify(new Downloads(scratch::folder, blobFolders()));
            }
            Optional<CachedImage> unpruned = use(entry);
            if (unpruned.isPresent()) {
                return unpruned.get();
            }
        }
    }

    /** Returns a folder for one pull, which is made when it is first asked for. */
    public ScratchFolder scratch() {
        return new ScratchFolder(work);
    }

    /** Returns the images, the last used first. */
    public List<CachedImage> list() throws IOException {
        Map<String, List<ImageReference>> references = names.references();
        List<CachedImage> images = new ArrayList<>();
        for (CacheEntry entry : CacheEntry.in(folder)) {
            List<ImageReference> own = references.getOrDefault(entry.name(), List.of());
            try {
                Path timed = Files.exists(entry.info()) ? entry.info() : entry.path();
                Instant lastUsed = Files.getLastModifiedTime(timed).toInstant();
                images.add(new CachedImage(entry, PropertyFiles.read(entry.info()), lastUsed, () -> own));
            } catch (NoSuchFileException e) {
                // It has just been pruned.
            }
        }
        images.sort(Comparator.comparing(Image::lastUsed).reversed());
        return images;
    }

    /** Removes those of the chosen images that no sandbox uses, and all that dead pulls left. */
    public List<Image> prune(Predicate<Image> which) throws IOException {
        List<Image> removed = new ArrayList<>();
        // This makes no folder and writes no byte, so it works on a full disk.
        try (WorkArea.Bench trash = work.takeNew()) {
            for (CachedImage image : list()) {
                if (which.test(image)) {
                    CacheEntry entry = image.entry();
                    if (locks.briefly(() -> Files.exists(entry.path()) && entry.retire(trash.folder()))) {
                        removed.add(image);
                        OutputFiles.delete(trash.folder());
                    }
                }
            }
        }
        work.sweep(Instant.MAX);
        return locks.briefly(() -> {
            names.keepOnly(CacheEntry.in(folder).stream().map(CacheEntry::name).toList());
            return List.copyOf(removed);
        });
    }

    private Optional<CachedImage> use(CacheEntry entry) throws IOException {
        if (!entry.use()) {
            return Optional.empty();
        }
        Properties info = PropertyFiles.read(entry.info());
        return CachedImage.isComplete(info) ? Optional.of(served(entry, info)) : Optional.empty();
    }

    private CachedImage served(CacheEntry entry, Properties info) {
        return new CachedImage(entry, info, clock.instant(), () -> {
            try {
                return names.references().getOrDefault(entry.name(), List.of());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private CachedImage add(CacheEntry entry, WorkArea.Bench bench, RunDefaults defaults, Layers layers)
            throws IOException {
        CacheEntry draft = new CacheEntry(bench.folder());
        Path blobs = Files.createDirectories(draft.path().resolve(WorkArea.BLOBS));
        Downloads downloads = new Downloads(() -> blobs, blobFolders());
        try {
            bench.deleteAllButBlobs();
            draft.begin();
            Properties info = CachedImage.describe(draft, layers.unpack(draft.root(), downloads), defaults);
            TreeSync.sync(draft.path());
            try (WorkArea.Bench trash = work.takeNew()) {
                locks.briefly(() -> {
                    entry.vacate(trash.folder());
                    return Files.move(draft.path(), entry.path(), ATOMIC_MOVE);
                });
            }
            return served(entry, info);
        } catch (IOException e) {
            if (Thread.currentThread().isInterrupted() || downloads.brokeOff()) {
                bench.keepBlobs();
            }
            throw e;
        }
    }

    private List<Path> blobFolders() throws IOException {
        return Stream.concat(CacheEntry.in(folder).stream().map(CacheEntry::path), work.benches().stream())
                .map(other -> other.resolve(WorkArea.BLOBS))
                .toList();
    }
}
