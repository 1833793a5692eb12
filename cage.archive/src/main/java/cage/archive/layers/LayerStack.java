package cage.archive.layers;

import cage.archive.impl.Flattening;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Flattens the layers of an image into one root, the lowest first. A layer is hostile input, and changes nothing outside
 * the root. One thread at a time may use a stack.
 *
 * <p>A failure's message calls the layer "it", and may quote the layer's names as they are. After a failure the root is
 * incomplete, and the caller removes it. Nothing is synced to disk.
 */
public final class LayerStack {
    private final Flattening flattening;

    /**
     * Starts with no layers.
     *
     * @param root an empty folder in a private parent, where the name {@code link} must be free
     * @param properties gives {@code cage.archive.max-size} and {@code cage.archive.max-entries}, which hold for all
     *     layers together, and count what a later layer removes too
     */
    public LayerStack(Path root, UnaryOperator<@Nullable String> properties) throws IOException {
        flattening = new Flattening(root, properties);
    }

    /** Returns the limit in bytes, so that a manifest can be refused before any download. */
    public static long sizeLimit(UnaryOperator<@Nullable String> properties) throws IOException {
        return Flattening.sizeLimit(properties);
    }

    /**
     * Applies one layer, whose content tells its compression. A layer needs no end mark, so only its digests show that it
     * is whole.
     *
     * @param layer is read to its end and left open. Another thread reads it, which has ended when this method does. An
     *     exception from it is passed on as it is.
     * @param diff is fed every uncompressed byte
     * @throws java.io.InterruptedIOException if the thread is interrupted, which it stays
     */
    public void apply(InputStream layer, MessageDigest diff) throws IOException {
        flattening.apply(layer, diff);
    }

    /** Completes the root and returns the size of its files. One with several names counts once. */
    public long finish() throws IOException {
        return flattening.finish();
    }
}
