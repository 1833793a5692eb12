package cage.image.source.impl;

import cage.image.manifest.impl.BlobDescriptor;
import cage.image.manifest.impl.ImageIndex;
import cage.image.manifest.impl.ImagePlatform;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;

/** An image in an OCI layout. Its blobs are read where they lie. */
public final class LayoutSource implements ImageSource {
    private static final String INDEX = "index.json";

    private final ImageFiles files;
    private final Optional<String> tag;

    public LayoutSource(Path folder, Optional<String> tag) throws IOException {
        files = new ImageFiles(folder);
        this.tag = tag;
    }

    /** Returns the one file of a layout that can change what a tag stands for. */
    public static Path index(Path folder) throws IOException {
        Path index = folder.resolve(INDEX);
        if (Files.isRegularFile(index)) {
            return index;
        }
        if (Files.isRegularFile(folder)) {
            throw new IOException("it is a file; put oci-archive: or docker-archive: before its path");
        }
        return requireLayout(new ImageFiles(folder)).file(INDEX);
    }

    @Override
    public List<ImageIndex.Item> named() throws IOException {
        List<ImageIndex.Item> items =
                ImageIndex.read(requireLayout(files).json(INDEX)).items();
        return Tags.choose(items, tag, LayoutSource::names, ImageIndex.Item::blob);
    }

    @Override
    public byte[] manifest(BlobDescriptor blob) throws IOException {
        return blob.check(files.read(name(blob)));
    }

    @Override
    public byte[] configuration(BlobDescriptor blob) throws IOException {
        return manifest(blob);
    }

    @Override
    public Path layer(BlobDescriptor blob, Downloads downloads, LongConsumer progress) throws IOException {
        return blob.check(files.file(name(blob)));
    }

    private static ImageFiles requireLayout(ImageFiles files) throws IOException {
        if (!files.has(INDEX)) {
            throw new IOException("it is no OCI layout, since it has no " + INDEX
                    + (files.has(DockerSaveSource.MANIFEST)
                            ? "; the output of docker save takes docker-archive:"
                            : ""));
        }
        return files;
    }

    /** An image that neither a name nor a platform tells from the others goes by its digest. */
    private static List<String> names(ImageIndex.Item item) {
        return item.names().isEmpty() && item.platform().equals(ImagePlatform.UNSTATED)
                ? List.of(item.blob().digest().toString())
                : item.names();
    }

    private static String name(BlobDescriptor blob) {
        return "blobs/" + blob.digest().algorithm() + "/" + blob.digest().hex();
    }
}
