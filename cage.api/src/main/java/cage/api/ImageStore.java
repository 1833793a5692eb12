package cage.api;

import java.io.IOException;
import java.util.List;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.osgi.annotation.versioning.ProviderType;

/**
 * This user's cache of container images, which threads and JVMs share. The module {@code cage.image} provides it, as a
 * service and to {@link ServiceLoader}. A launcher uses it when a policy names an image.
 */
@ProviderType
public interface ImageStore {
    /**
     * Returns an image for this machine's platform, and fetches and unpacks what the cache lacks of it.
     *
     * @param progress told of each layer that takes work; on any thread, but never on two at once
     * @throws java.io.InterruptedIOException if the thread is interrupted while it waits or works; it stays so
     * @throws IOException if the image cannot be had, or is damaged, hostile or past a limit; the cache stays whole
     */
    Image pull(ImageReference reference, PullPolicy when, Consumer<PullProgress> progress) throws IOException;

    /** Returns an image, which is pulled if the cache lacks it. */
    default Image pull(String reference) throws IOException {
        return pull(ImageReference.parse(reference), PullPolicy.MISSING, progress -> {});
    }

    /** Returns the images, the last used first. */
    List<Image> list() throws IOException;

    /**
     * Removes some images and returns them, and frees the downloads that no other image needs. An image is spared, and
     * stays in {@link #list}, while a sandbox runs on it or waits in a pool, whichever JVM started it.
     */
    List<Image> prune(Predicate<Image> which) throws IOException;
}
