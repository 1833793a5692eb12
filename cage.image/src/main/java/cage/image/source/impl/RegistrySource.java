package cage.image.source.impl;

import cage.api.ImageReference;
import cage.image.manifest.impl.BlobDescriptor;
import cage.image.manifest.impl.Digest;
import cage.image.manifest.impl.ImageIndex;
import cage.image.manifest.impl.ImagePlatform;
import cage.image.registry.impl.RemoteRepository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongConsumer;

/** An image in a registry. */
public final class RegistrySource implements ImageSource {
    private final String registry;
    private final RemoteRepository repository;
    private final Downloads.Place scratch;
    private final byte[] top;
    private final BlobDescriptor topBlob;

    private RegistrySource(RemoteRepository repository, ImageReference reference, Downloads.Place scratch)
            throws IOException {
        this.repository = repository;
        this.scratch = scratch;
        registry = reference.registry();
        top = repository
                .manifest(reference.digest().or(reference::tag).orElseThrow())
                .bytes();
        topBlob = reference.digest().isPresent()
                ? new BlobDescriptor(Digest.parse(reference.digest().get()), top.length)
                : BlobDescriptor.of(top);
        topBlob.digest().check("the manifest", top);
    }

    /** Asks the registry what the reference stands for. */
    public static ImageSource open(ImageReference reference, Downloads.Place scratch) throws IOException {
        RemoteRepository repository = RemoteRepository.open(reference);
        try {
            return new RegistrySource(repository, reference, scratch);
        } catch (IOException | RuntimeException e) {
            repository.close();
            throw e;
        }
    }

    @Override
    public List<ImageIndex.Item> named() {
        return List.of(new ImageIndex.Item(topBlob, ImagePlatform.UNSTATED, List.of()));
    }

    @Override
    public byte[] manifest(BlobDescriptor blob) throws IOException {
        return blob.equals(topBlob)
                ? top.clone()
                : blob.check(repository.manifest(blob.digest().toString()).bytes());
    }

    @Override
    public byte[] configuration(BlobDescriptor blob) throws IOException {
        return Files.readAllBytes(layer(blob, new Downloads(scratch, List.of()), done -> {}));
    }

    @Override
    public Path layer(BlobDescriptor blob, Downloads downloads, LongConsumer progress) throws IOException {
        return downloads.obtain(
                registry, blob, file -> repository.download(blob.digest().toString(), blob.size(), file, progress));
    }

    @Override
    public void close() {
        repository.close();
    }
}
