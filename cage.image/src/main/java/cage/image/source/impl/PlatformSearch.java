package cage.image.source.impl;

import cage.image.manifest.impl.BlobDescriptor;
import cage.image.manifest.impl.Digest;
import cage.image.manifest.impl.ImageConfiguration;
import cage.image.manifest.impl.ImageDocument;
import cage.image.manifest.impl.ImageIndex;
import cage.image.manifest.impl.ImageManifest;
import cage.image.manifest.impl.ImagePlatform;
import cage.image.manifest.impl.JsonValue;
import cage.image.manifest.impl.Processor;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Walks through indexes to the manifest for this machine. */
public final class PlatformSearch {
    private static final int MOST_DOCUMENTS = 32;

    /** The plainest variant wins, so that all machines of one architecture get the same image. */
    private static final Comparator<ImageIndex.Item> BEST_FIRST = Comparator.comparing(
                    (ImageIndex.Item item) -> item.platform().architecture().isEmpty())
            .thenComparing(item -> item.platform().variant());

    private final ImageSource source;
    private final Processor processor;
    private final Set<String> otherPlatforms = new LinkedHashSet<>();
    private int documents;

    private PlatformSearch(ImageSource source, Processor processor) {
        this.source = source;
        this.processor = processor;
    }

    public static ChosenImage choose(ImageSource source, Processor processor) throws IOException {
        PlatformSearch search = new PlatformSearch(source, processor);
        return search.among(source.named(), List.of())
                .orElseThrow(() -> new IOException(
                        search.otherPlatforms.isEmpty()
                                ? "it holds no container image"
                                : "it has no image for " + processor + ", only for "
                                        + Tags.listed(search.otherPlatforms)));
    }

    private Optional<ChosenImage> among(List<ImageIndex.Item> items, List<Digest> way) throws IOException {
        for (ImageIndex.Item item : items.stream().sorted(BEST_FIRST).toList()) {
            Optional<ChosenImage> found = runs(item.platform()) ? follow(item.blob(), way) : Optional.empty();
            if (found.isPresent()) {
                return found;
            }
        }
        return Optional.empty();
    }

    private Optional<ChosenImage> follow(BlobDescriptor blob, List<Digest> before) throws IOException {
        if (++documents > MOST_DOCUMENTS) {
            throw new IOException(
                    "the search for its platform leads through more than " + MOST_DOCUMENTS + " indexes and manifests");
        }
        JsonValue.checkSize("the manifest", blob.size());
        byte[] bytes = source.manifest(blob);
        List<Digest> way = new ArrayList<>(before);
        way.add(blob.digest());
        ImageDocument document = ImageDocument.parse(bytes);
        return document instanceof ImageIndex index
                ? among(index.items(), way)
                : examine((ImageManifest) document, Digest.of(bytes), way);
    }

    private Optional<ChosenImage> examine(ImageManifest manifest, Digest digest, List<Digest> way) throws IOException {
        JsonValue.checkSize("the configuration", manifest.configuration().size());
        ImageConfiguration configuration = ImageConfiguration.parse(source.configuration(manifest.configuration()));
        if (!runs(configuration.platform())) {
            return Optional.empty();
        }
        if (configuration.diffIds().size() != manifest.layers().size()) {
            throw new IOException("its manifest has " + manifest.layers().size() + " layers, but its configuration has "
                    + configuration.diffIds().size());
        }
        Set<Digest> aliases = new LinkedHashSet<>(way);
        aliases.add(digest);
        return Optional.of(new ChosenImage(digest, List.copyOf(aliases), manifest.layers(), configuration));
    }

    private boolean runs(ImagePlatform platform) throws IOException {
        boolean runs = processor.runs(platform);
        if (!runs) {
            otherPlatforms.add(platform.toString());
        }
        return runs;
    }
}
