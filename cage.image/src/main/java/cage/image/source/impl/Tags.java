package cage.image.source.impl;

import cage.api.ImageReference;
import cage.api.Text;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Chooses among the images of a layout or an archive. */
final class Tags {
    private static final int MOST_LISTED = 30;

    private Tags() {}

    /**
     * Returns the images that have the tag, or all of them if there is no choice to make. Images that share their names
     * are one image for several platforms.
     *
     * @param identity is the same for an image that is listed once for each of its names
     */
    static <T> List<T> choose(
            List<T> images, Optional<String> tag, Function<T, List<String>> names, Function<T, Object> identity)
            throws IOException {
        List<String> all = images.stream().map(names).flatMap(List::stream).toList();
        if (tag.isEmpty()) {
            if (images.stream().map(names).distinct().count() > 1
                    && images.stream().map(identity).distinct().count() > 1) {
                throw new IOException("it holds several images; add a colon and one of " + listed(all));
            }
            return images;
        }
        String wanted = inFull(tag.get());
        List<T> found = images.stream()
                .filter(image -> names.apply(image).stream().map(Tags::inFull).anyMatch(wanted::equals))
                .toList();
        if (found.isEmpty()) {
            throw new IOException("it has no image " + Text.quoted(tag.get())
                    + (all.isEmpty() ? ", and no tags at all" : ", only " + listed(all)));
        }
        return found;
    }

    /** Returns untrusted names for a message. */
    static String listed(Collection<String> names) {
        List<String> distinct = names.stream().distinct().toList();
        return distinct.stream().limit(MOST_LISTED).map(Text::quoted).collect(Collectors.joining(", "))
                + (distinct.size() > MOST_LISTED ? " and " + (distinct.size() - MOST_LISTED) + " more" : "");
    }

    /** Docker saves {@code python:3} where others write {@code docker.io/library/python:3}. */
    private static String inFull(String name) {
        try {
            return ImageReference.parse(name).toString();
        } catch (IllegalArgumentException e) {
            return name;
        }
    }
}
