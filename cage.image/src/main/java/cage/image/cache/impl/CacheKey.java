package cage.image.cache.impl;

import cage.api.ImageReference;
import cage.archive.cache.FileStamp;

/**
 * Something by which an image is found.
 *
 * @param isReference whether it is listed with the image
 * @param stamp the state of the file that a local reference names, and otherwise empty
 */
public record CacheKey(String text, boolean isReference, String stamp) {
    /** Returns the name of an image in a registry. */
    public static CacheKey of(ImageReference reference) {
        return new CacheKey(reference.toString(), true, "");
    }

    /** Returns the name of a local image. A stamp that is not settled is looked up in vain, so none is kept. */
    public static CacheKey of(ImageReference reference, FileStamp stamp) {
        return new CacheKey(reference.toString(), true, stamp.isSettled() ? stamp.text() : "");
    }

    /** Returns a name that follows from content, such as a repository with the digest of an index, and so never moves. */
    public static CacheKey alias(String text) {
        return new CacheKey(text, false, "");
    }
}
