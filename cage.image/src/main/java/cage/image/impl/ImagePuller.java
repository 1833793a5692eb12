package cage.image.impl;

import cage.api.Image;
import cage.api.ImageReference;
import cage.api.ImageStore;
import cage.api.PullPolicy;
import cage.api.PullProgress;
import cage.archive.cache.CacheErrors;
import cage.archive.cache.CacheLocation;
import cage.archive.cache.FileStamp;
import cage.image.cache.impl.CacheKey;
import cage.image.cache.impl.CachedImage;
import cage.image.cache.impl.ImageCache;
import cage.image.source.impl.LayoutSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Component;

/**
 * The store of images. Any number of instances and JVMs can share a folder. Every launch of an
 * image comes through here, so all that a cached one does not need is left to {@link ImagePull}.
 */
@Component
public final class ImagePuller implements ImageStore {
    static final CacheLocation LOCATION = new CacheLocation("images", "cage.image.dir");

    private final UnaryOperator<@Nullable String> properties;
    private final Clock clock;
    private final String architecture;
    private final RecentImages recent;

    /** Creates the service, which reads the system properties at each call. */
    public ImagePuller() {
        this(System::getProperty, Clock.systemUTC(), System.getProperty("os.arch"));
    }

    ImagePuller(UnaryOperator<@Nullable String> properties, Clock clock, String architecture) {
        this.properties = properties;
        this.clock = clock;
        this.architecture = architecture;
        recent = new RecentImages(clock);
    }

    @Override
    public Image pull(ImageReference reference, PullPolicy when, Consumer<PullProgress> progress) throws IOException {
        try {
            return reference.path().isPresent() ? local(reference, progress) : remote(reference, when, progress);
        } catch (IOException e) {
            throw CacheErrors.failure("cannot pull " + reference, e);
        }
    }

    @Override
    public List<Image> list() throws IOException {
        try {
            Path folder = folder();
            return Files.notExists(folder)
                    ? List.of()
                    : List.copyOf(open(folder).list());
        } catch (IOException e) {
            throw CacheErrors.failure("cannot list the images", e);
        }
    }

    @Override
    public List<Image> prune(Predicate<Image> which) throws IOException {
        try {
            Path folder = folder();
            return Files.notExists(folder) ? List.of() : open(folder).prune(which);
        } catch (IOException e) {
            throw CacheErrors.failure("cannot prune the images", e);
        }
    }

    private Image remote(ImageReference reference, PullPolicy when, Consumer<PullProgress> progress)
            throws IOException {
        Optional<CachedImage> known = when.equals(PullPolicy.ALWAYS) ? Optional.empty() : find(CacheKey.of(reference));
        return known.isPresent() ? known.get() : begin(reference, progress).fromRegistry(when);
    }

    private Image local(ImageReference reference, Consumer<PullProgress> progress) throws IOException {
        Path path = reference.path().orElseThrow().toPath();
        boolean isLayout = reference.source().equals(ImageReference.Source.OCI_LAYOUT);
        if (!isLayout && Files.isDirectory(path)) {
            throw new IOException("it is a folder; an OCI layout takes oci: before its path");
        }
        Path stamped = isLayout ? LayoutSource.index(path) : path;
        FileStamp stamp = FileStamp.of(stamped, clock);
        Optional<CachedImage> known = stamp.isSettled() ? find(CacheKey.of(reference, stamp)) : Optional.empty();
        return known.isPresent() ? known.get() : begin(reference, progress).fromHost(path, stamped, stamp);
    }

    private Optional<CachedImage> find(CacheKey key) throws IOException {
        String choice = choice();
        Optional<CachedImage> image = recent.recall(choice, key);
        if (image.isPresent()) {
            return image;
        }
        Path folder = LOCATION.choose(choice, System.getenv());
        return Files.exists(folder) ? recent.find(choice, key, folder, open(folder)) : Optional.empty();
    }

    private ImagePull begin(ImageReference reference, Consumer<PullProgress> progress) throws IOException {
        Path folder = folder();
        LOCATION.create(folder);
        return new ImagePull(reference, open(folder), properties, architecture, progress);
    }

    private ImageCache open(Path folder) throws IOException {
        return new ImageCache(LOCATION.requirePrivate(folder), architecture, clock);
    }

    private Path folder() throws IOException {
        return LOCATION.choose(choice(), System.getenv());
    }

    private String choice() {
        return Objects.requireNonNullElse(properties.apply(LOCATION.property()), "");
    }
}
