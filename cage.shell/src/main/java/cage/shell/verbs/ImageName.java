package cage.shell.verbs;

import cage.api.Image;
import cage.api.ImageReference;
import java.nio.file.Path;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** A word that picks images from the cache: a reference, or a digest of at least the digits that a table shows. */
final class ImageName {
    private static final Pattern DIGEST = Pattern.compile("(?:sha256:|sha512:)?[0-9a-f]{12,128}");

    private ImageName() {}

    static Predicate<Image> parse(String word, Path base) {
        if (DIGEST.matcher(word).matches()) {
            return image -> image.digest().startsWith(word) || image.digest().contains(":" + word);
        }
        ImageReference reference = ImageReference.parse(word, base);
        if (reference.digest().isEmpty()) {
            return image -> image.references().contains(reference);
        }
        // The digest is the image's own, or that of an index through which it was pulled.
        return image -> image.digest().equals(reference.digest().get())
                || image.references().stream().anyMatch(known -> known.digest().equals(reference.digest()));
    }
}
