package cage.archive.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.HostPath;
import cage.api.RootCache;
import cage.api.Text;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Component;

/** The cache of unpacked roots. It holds no state, so any number of instances and JVMs can share a folder. */
@Component
public final class ArchiveRoots implements RootCache {
    static final String FOLDER_PROPERTY = "cage.cache";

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
        String source = new String(HostPath.of(file.toAbsolutePath()).toBytes(), UTF_8);
        try {
            Archive archive = Archive.at(file, clock);
            CacheFolder cache = CacheFolder.create(folder());
            Optional<Path> known = cache.recall(archive.stamp());
            if (known.isPresent()) {
                return known.get();
            }
            Limits limits = Limits.from(properties);
            String digest = archive.digest(limits);
            Path root = cache.obtain(digest, source, target -> archive.extract(digest, target, limits, progress));
            if (archive.isSettled()) {
                cache.remember(archive.stamp(), digest);
            }
            return root;
        } catch (IOException e) {
            throw failure("cannot unpack " + source, e);
        }
    }

    @Override
    public List<Entry> list() throws IOException {
        try {
            Optional<CacheFolder> cache = CacheFolder.existing(folder());
            return cache.isPresent() ? cache.get().list() : List.of();
        } catch (IOException e) {
            throw failure("cannot list the unpacked roots", e);
        }
    }

    @Override
    public List<Entry> clear() throws IOException {
        try {
            Optional<CacheFolder> cache = CacheFolder.existing(folder());
            return cache.isPresent() ? cache.get().clear() : List.of();
        } catch (IOException e) {
            throw failure("cannot remove the unpacked roots", e);
        }
    }

    private Path folder() throws IOException {
        String folder = properties.apply(FOLDER_PROPERTY);
        if (folder == null || folder.isEmpty()) {
            Map<String, String> env = System.getenv();
            String named = env.getOrDefault("XDG_CACHE_HOME", "");
            String home = env.getOrDefault("HOME", System.getProperty("user.home"));
            folder = (named.startsWith("/") ? named : home + "/.cache") + "/cage";
            if (!folder.startsWith("/")) {
                throw new IOException("this user has no home folder for the cache" + CacheFolder.REMEDY);
            }
        }
        return HostPath.of(folder + "/roots").toPath();
    }

    private static IOException failure(String action, IOException cause) {
        boolean interrupted = Thread.currentThread().isInterrupted();
        String message = Text.printable(action + ": " + (interrupted ? "interrupted" : reason(cause)));
        IOException failure = interrupted ? new InterruptedIOException(message) : new IOException(message);
        failure.initCause(cause);
        return failure;
    }

    /** The message of these two exceptions is a bare path. */
    static String reason(IOException e) {
        if (e instanceof NoSuchFileException) {
            return e.getMessage() + " does not exist";
        }
        return e instanceof AccessDeniedException
                ? "permission denied for " + e.getMessage()
                : String.valueOf(e.getMessage());
    }
}
