package cage.image.source.impl;

import cage.api.ImageReference;
import cage.api.Text;
import java.io.IOException;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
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
        List<T> found = images;
        if (tag.isPresent()) {
            found = having(images, names, tag.get()::equals);
            if (found.isEmpty()) {
                String wanted = inFull(tag.get());
                found = having(images, names, name -> inFull(name).equals(wanted));
            }
            if (found.isEmpty()) {
                List<String> all = namesOf(images, names);
                throw new IOException("it has no image " + Text.quoted(tag.get())
                        + (all.isEmpty() ? ", and no tags at all" : ", only " + listed(all)));
            }
        }
        if (found.stream().map(names).distinct().count() > 1
                && found.stream().map(identity).distinct().count() > 1) {
            throw new IOException("it holds several images; follow its path with a colon and one of "
                    + listed(namesOf(found, names)));
        }
        return found;
    }

    /** Returns untrusted names for a message. */
    static String listed(Collection<String> names) {
        List<String> distinct = names.stream().distinct().toList();
        return distinct.stream().limit(MOST_LISTED).map(Text::quoted).collect(Collectors.joining(", "))
                + (distinct.size() > MOST_LISTED ? " and " + (distinct.size() - MOST_LISTED) + " more" : "");
    }

    private static <T> List<T> having(List<T> images, Function<T, List<String>> names, Predicate<String> fits) {
        return images.stream()
                .filter(image -> names.apply(image).stream().anyMatch(fits))
                .toList();
    }

    private static <T> List<String> namesOf(List<T> images, Function<T, List<String>> names) {
        return images.stream().map(names).flatMap(List::stream).toList();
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
