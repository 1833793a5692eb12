package cage.image.cache.impl;

import cage.api.OutputFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** The folders in which pulls and prunes work. Each has a lock beside it, so one whose owner has died can be told. */
final class WorkArea {
    /** The folder of an entry or a draft that holds its blobs. */
    static final String BLOBS = "blobs";

    private static final String LOCK = ".lock";
    private static final Duration RESUMABLE_FOR = Duration.ofDays(1);

    /** A folder that nobody else touches. Closing deletes it. */
    static final class Bench implements Closeable {
        private final Path folder;
        private final Closeable claim;
        private boolean keepsBlobs;

        private Bench(Path folder, Closeable claim) {
            this.folder = folder;
            this.claim = claim;
        }

        /** Returns its path, where there may be nothing yet, or what an earlier owner left. */
        Path folder() {
            return folder;
        }

        /** Leaves the blobs to the next owner. */
        void keepBlobs() {
            keepsBlobs = true;
        }

        void deleteAllButBlobs() throws IOException {
            for (Path path : Directories.list(folder)) {
                if (!path.endsWith(BLOBS)) {
                    OutputFiles.delete(path);
                }
            }
        }

        @Override
        public void close() throws IOException {
            try (claim) {
                if (keepsBlobs && !Directories.list(folder.resolve(BLOBS)).isEmpty()) {
                    deleteAllButBlobs();
                } else {
                    OutputFiles.delete(folder);
                }
            }
        }
    }

    private final Path folder;
    private final CacheLocks locks;
    private final Clock clock;

    WorkArea(Path folder, CacheLocks locks, Clock clock) {
        this.folder = folder;
        this.locks = locks;
        this.clock = clock;
    }

    /** Waits until nobody else has the bench of this name. What dead pulls left goes first, since it may fill the disk. */
    Bench take(String name) throws IOException {
        sweep(clock.instant().minus(RESUMABLE_FOR));
        return new Bench(Files.createDirectories(folder).resolve(name), locks.claim(folder.resolve(name + LOCK)));
    }

    Bench takeNew() throws IOException {
        return take(UUID.randomUUID().toString());
    }

    /** Returns the folders of all benches. */
    List<Path> benches() throws IOException {
        return Directories.list(folder).stream()
                .map(path -> folder.resolve(String.valueOf(path.getFileName()).replace(LOCK, "")))
                .distinct()
                .toList();
    }

    /** Deletes what nobody owns, except for blobs that were being downloaded after the given time. */
    void sweep(Instant keptAfter) throws IOException {
        for (Path path : benches()) {
            Optional<Closeable> claim = locks.tryClaim(folder.resolve(path.getFileName() + LOCK));
            if (claim.isPresent()) {
                try (Bench bench = new Bench(path, claim.get())) {
                    Path blobs = path.resolve(BLOBS);
                    if (path.toString().endsWith(ImageCache.VERSION)
                            && Files.exists(blobs)
                            && Files.getLastModifiedTime(blobs).toInstant().isAfter(keptAfter)) {
                        bench.keepBlobs();
                    }
                }
            }
        }
    }
}
