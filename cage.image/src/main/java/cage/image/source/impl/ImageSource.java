package cage.image.source.impl;

import cage.image.manifest.impl.BlobDescriptor;
import cage.image.manifest.impl.ImageIndex;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongConsumer;

/** Where one reference's image lies. All that it returns has been checked against its digest and size. */
public interface ImageSource extends Closeable {
    /** Returns what the reference stands for: a manifest or an index, or one for each of several platforms. */
    List<ImageIndex.Item> named() throws IOException;

    /** Returns a manifest or an index. The caller has checked that it is small. */
    byte[] manifest(BlobDescriptor blob) throws IOException;

    /** Returns a configuration. The caller has checked that it is small. */
    byte[] configuration(BlobDescriptor blob) throws IOException;

    /**
     * Returns the file of a layer. Threads may call this for different layers at once.
     *
     * @param downloads where to put the file, if it has to be downloaded
     * @param progress told how many bytes have arrived
     */
    Path layer(BlobDescriptor blob, Downloads downloads, LongConsumer progress) throws IOException;

    @Override
    default void close() throws IOException {}
}
