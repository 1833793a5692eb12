package cage.shell.verbs;

import cage.api.Image;
import cage.api.ImageReference;
import cage.api.ImageStore;
import cage.api.PullPolicy;
import cage.api.PullProgress;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A store whose registry has every image but those named {@code absent}. */
final class FakeImages implements ImageStore {
    final List<ImageReference> fetched = new ArrayList<>();
    final Set<String> inUse = new HashSet<>();
    Runnable duringFetch = () -> {};

    private final List<Image> images = new ArrayList<>();

    /** Adds an image whose digest repeats a digit. */
    Image add(char digit, Duration unused, String... references) {
        Image image = Fakes.of(
                Image.class,
                Map.of(
                        "digest", "sha256:" + String.valueOf(digit).repeat(64),
                        "references",
                                Stream.of(references).map(ImageReference::parse).toList(),
                        "folder", Path.of("/cache/" + digit),
                        "size", 2048L,
                        "lastUsed", Instant.now().minus(unused)));
        images.add(image);
        return image;
    }

    @Override
    public Image pull(ImageReference reference, PullPolicy when, Consumer<PullProgress> progress) throws IOException {
        Optional<Image> cached = images.stream()
                .filter(image -> image.references().contains(reference))
                .findFirst();
        if (cached.isPresent() && !when.equals(PullPolicy.ALWAYS)) {
            return cached.get();
        }
        if (when.equals(PullPolicy.NEVER) || reference.repository().equals("absent")) {
            throw new IOException("no image " + reference);
        }
        fetched.add(reference);
        duringFetch.run();
        return cached.orElseGet(() -> add('f', Duration.ZERO, reference.toString()));
    }

    @Override
    public List<Image> list() {
        return List.copyOf(images);
    }

    @Override
    public List<Image> prune(Predicate<Image> which) {
        Predicate<Image> goes = which.and(image -> !inUse.contains(image.digest()));
        List<Image> removed = images.stream().filter(goes).toList();
        images.removeIf(goes);
        return removed;
    }
}
