package cage.image.impl;

import cage.api.ImageReference;
import cage.api.PullPolicy;
import cage.api.PullProgress;
import cage.api.Units;
import cage.archive.cache.FileStamp;
import cage.archive.layers.ImageTar;
import cage.archive.layers.LayerStack;
import cage.image.cache.impl.CacheKey;
import cage.image.cache.impl.CachedImage;
import cage.image.cache.impl.ImageCache;
import cage.image.cache.impl.ScratchFolder;
import cage.image.manifest.impl.BlobDescriptor;
import cage.image.manifest.impl.Digest;
import cage.image.manifest.impl.Processor;
import cage.image.source.impl.ChosenImage;
import cage.image.source.impl.DockerSaveSource;
import cage.image.source.impl.Downloads;
import cage.image.source.impl.ImageSource;
import cage.image.source.impl.LayoutSource;
import cage.image.source.impl.PlatformSearch;
import cage.image.source.impl.RegistrySource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The pull of a reference whose name in the cache is missing or does not count. It stops once the content is known. */
final class ImagePull {
    private final ImageReference reference;
    private final ImageCache cache;
    private final UnaryOperator<String> properties;
    private final Processor processor;
    private final Consumer<PullProgress> progress;

    /** All that is to lead to the image afterwards. */
    private final List<CacheKey> names = new ArrayList<>();

    // The properties are only passed on to cage.archive, whose nullness javac 17 cannot read from a class file.
    @SuppressWarnings("NullAway")
    ImagePull(
            ImageReference reference,
            ImageCache cache,
            UnaryOperator<@Nullable String> properties,
            String architecture,
            Consumer<PullProgress> progress) {
        this.reference = reference;
        this.cache = cache;
        this.properties = properties;
        this.progress = progress;
        processor = new Processor(architecture, Path.of("/proc/cpuinfo"));
    }

    CachedImage fromRegistry(PullPolicy when) throws IOException {
        names.add(CacheKey.of(reference));
        if (!when.equals(PullPolicy.ALWAYS) && reference.digest().isPresent()) {
            Optional<CachedImage> known =
                    cache.find(inRepository(Digest.parse(reference.digest().get())));
            if (known.isPresent()) {
                return named(known.get());
            }
        }
        if (when.equals(PullPolicy.NEVER)) {
            throw new IOException("it is not in the cache, and the pull policy is never; pull it first");
        }
        try (ScratchFolder scratch = cache.scratch();
                ImageSource source = RegistrySource.open(reference, scratch::folder)) {
            Optional<CachedImage> known =
                    cache.find(inRepository(source.named().get(0).blob().digest()));
            if (known.isPresent()) {
                return named(known.get());
            }
            ChosenImage image = PlatformSearch.choose(source, processor);
            image.aliases().forEach(digest -> names.add(inRepository(digest)));
            return named(obtain(source, image));
        }
    }

    /**
     * Reads a layout or an archive.
     *
     * @param stamped the file whose stamp stands for the image
     */
    CachedImage fromHost(Path path, Path stamped, FileStamp stamp) throws IOException {
        CachedImage image = reference.source().equals(ImageReference.Source.OCI_LAYOUT)
                ? from(new LayoutSource(path, reference.tag()))
                : fromArchive(path);
        if (stamp.stillFits(stamped)) {
            names.add(CacheKey.of(reference, stamp));
        }
        return named(image);
    }

    /** A file that was only touched or copied is hashed, which writes nothing and so suits a read-only cache too. */
    private CachedImage fromArchive(Path file) throws IOException {
        checkSize(Files.size(file));
        Digest digest = Digest.of(file);
        CacheKey content = CacheKey.alias(
                reference.source() + " " + digest + " " + reference.tag().orElse(""));
        Optional<CachedImage> known = cache.find(content);
        if (known.isPresent()) {
            return known.get();
        }
        try (ScratchFolder scratch = cache.scratch()) {
            Path folder = scratch.folder();
            ImageTar.unpack(file, folder, properties);
            if (!Digest.of(file).equals(digest)) {
                throw new IOException("it changed while it was read; try again once it is complete");
            }
            names.add(content);
            return from(
                    reference.source().equals(ImageReference.Source.DOCKER_ARCHIVE)
                            ? new DockerSaveSource(folder, reference.tag())
                            : new LayoutSource(folder, reference.tag()));
        }
    }

    private CachedImage from(ImageSource source) throws IOException {
        return obtain(source, PlatformSearch.choose(source, processor));
    }

    private CachedImage obtain(ImageSource source, ChosenImage image) throws IOException {
        long size = 0;
        for (BlobDescriptor layer : image.layers()) {
            size += layer.size();
            checkSize(size);
        }
        return cache.obtain(image, new ImageCache.Layers() {
            @Override
            public long unpack(Path root, Downloads downloads) throws IOException {
                return new LayerPipeline(source, image, progress).unpack(new LayerStack(root, properties), downloads);
            }

            @Override
            public void verify(Downloads downloads) throws IOException {
                new LayerPipeline(source, image, progress).verify(downloads);
            }
        });
    }

    private CachedImage named(CachedImage image) throws IOException {
        cache.name(image, names);
        return image;
    }

    private void checkSize(long size) throws IOException {
        long limit = LayerStack.sizeLimit(properties);
        if (size > limit) {
            throw new IOException("it holds more than " + Units.formatSize(limit)
                    + "; the system property cage.archive.max-size sets the limit");
        }
    }

    /** A digest is no secret, so it finds only what its own repository has served. No reference has a space. */
    private CacheKey inRepository(Digest digest) {
        return CacheKey.alias(reference.registry() + "/" + reference.repository() + " " + digest);
    }
}
