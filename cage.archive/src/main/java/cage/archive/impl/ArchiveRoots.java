package cage.archive.impl;

import cage.api.HostPath;
import cage.api.RootCache;
import cage.archive.cache.CacheErrors;
import cage.archive.cache.FileStamp;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Component;

/** The cache of unpacked roots. It holds no state, so any number of instances and JVMs can share a folder. */
@Component
public final class ArchiveRoots implements RootCache {
    private final UnaryOperator<@Nullable String> properties;
    private final Clock clock;

    /** Creates the service, which reads the system properties at each call. */
    public ArchiveRoots() {
        this(System::getProperty, Clock.systemUTC());
    }

    ArchiveRoots(UnaryOperator<@Nullable String> properties, Clock clock) {
        this.properties = properties;
        this.clock = clock;
    }

    @Override
    public Path unpack(Path file, LongConsumer progress) throws IOException {
        String source = HostPath.of(file.toAbsolutePath()).toString();
        try {
            FileStamp stamp = FileStamp.of(file, clock);
            CacheFolder cache = CacheFolder.create(folder());
            Optional<Path> known = cache.recall(stamp.text());
            if (known.isPresent()) {
                return known.get();
            }
            ArchiveLimits limits = ArchiveLimits.from(properties);
            Archive archive = new Archive(file);
            String digest = archive.digest(limits);
            Path root = cache.obtain(digest, source, target -> archive.extract(digest, target, limits, progress));
            if (stamp.isSettled() && stamp.stillFits(file)) {
                cache.remember(stamp.text(), digest);
            }
            return root;
        } catch (IOException e) {
            throw CacheErrors.failure("cannot unpack " + source, e);
        }
    }

    @Override
    public List<Entry> list() throws IOException {
        try {
            Optional<CacheFolder> cache = CacheFolder.existing(folder());
            return cache.isPresent() ? cache.get().list() : List.of();
        } catch (IOException e) {
            throw CacheErrors.failure("cannot list the unpacked roots", e);
        }
    }

    @Override
    public List<Entry> clear() throws IOException {
        try {
            Optional<CacheFolder> cache = CacheFolder.existing(folder());
            return cache.isPresent() ? cache.get().clear() : List.of();
        } catch (IOException e) {
            throw CacheErrors.failure("cannot remove the unpacked roots", e);
        }
    }

    private Path folder() throws IOException {
        return CacheFolder.LOCATION.choose(properties.apply(CacheFolder.LOCATION.property()), System.getenv());
    }
}
