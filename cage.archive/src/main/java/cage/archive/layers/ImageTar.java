package cage.archive.layers;

import cage.archive.impl.PlainTree;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** An image in one file: an OCI archive or the output of {@code docker save}, perhaps compressed. */
public final class ImageTar {
    private ImageTar() {}

    /**
     * Unpacks the file to nothing but folders and regular files. A symbolic link to a file inside, which
     * {@code docker save} makes for a repeated layer, becomes a hard link. Any other is dropped. After a failure the
     * caller removes the folder.
     *
     * @param folder an empty folder in a private parent
     * @param properties gives the limits, as for a {@link LayerStack}
     */
    public static void unpack(Path archive, Path folder, UnaryOperator<@Nullable String> properties)
            throws IOException {
        PlainTree.unpack(archive, folder, properties);
    }
}
