package cage.image.source.impl;

import cage.image.manifest.impl.BlobDescriptor;
import cage.image.manifest.impl.Digest;
import cage.image.manifest.impl.ImageIndex;
import cage.image.manifest.impl.ImageManifest;
import cage.image.manifest.impl.ImagePlatform;
import cage.image.manifest.impl.JsonValue;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An image in the unpacked output of {@code docker save}. Every Docker since 1.10 lists the files of its images in
 * {@code manifest.json}. That has neither digests nor sizes, so a manifest is made from the files.
 */
public final class DockerSaveSource implements ImageSource {
    static final String MANIFEST = "manifest.json";

    /** Before Docker 25, the name of a layer's folder looks like a digest but is none. */
    private static final Pattern DIGEST_IN_NAME =
            Pattern.compile("(?:blobs/sha256/|sha256:|(?=.*\\.json$))([0-9a-f]{64})(?:\\.json)?");

    private record Saved(String configuration, List<String> layers, List<String> names) {}

    private final ImageFiles files;
    private final Optional<String> tag;
    private final Map<Object, BlobDescriptor> byInode = new HashMap<>();
    private final Map<BlobDescriptor, String> names = new HashMap<>();
    private final Map<BlobDescriptor, byte[]> manifests = new HashMap<>();

    public DockerSaveSource(Path folder, Optional<String> tag) throws IOException {
        files = new ImageFiles(folder);
        this.tag = tag;
    }

    @Override
    public List<ImageIndex.Item> named() throws IOException {
        List<ImageIndex.Item> items = new ArrayList<>();
        for (Saved image : Tags.choose(saved(), tag, Saved::names, Saved::configuration)) {
            ImageManifest.checkLayerCount(image.layers().size());
            List<BlobDescriptor> layers = new ArrayList<>();
            for (String layer : image.layers()) {
                layers.add(describe(layer));
            }
            byte[] manifest = new ImageManifest(describe(image.configuration()), layers).toBytes();
            BlobDescriptor blob = BlobDescriptor.of(manifest);
            manifests.put(blob, manifest);
            items.add(new ImageIndex.Item(blob, ImagePlatform.UNSTATED, image.names()));
        }
        return items;
    }

    @Override
    public byte[] manifest(BlobDescriptor blob) {
        return Objects.requireNonNull(manifests.get(blob));
    }

    @Override
    public byte[] configuration(BlobDescriptor blob) throws IOException {
        return files.read(Objects.requireNonNull(names.get(blob)));
    }

    @Override
    public Path layer(BlobDescriptor blob, Downloads downloads, LongConsumer progress) throws IOException {
        return files.file(Objects.requireNonNull(names.get(blob)));
    }

    private List<Saved> saved() throws IOException {
        if (!files.has(MANIFEST)) {
            throw new IOException("it is not the output of docker save, since it has no " + MANIFEST + "; "
                    + (files.has("index.json")
                            ? "an OCI archive takes oci-archive:"
                            : "the output of docker export is a root, for --rootfs"));
        }
        List<Saved> saved = new ArrayList<>();
        for (JsonValue image : files.json(MANIFEST).items()) {
            String configuration = image.get("Config").text();
            List<String> tags = image.get("RepoTags").texts();
            String id = digestIn(configuration).map(Digest::toString).orElse(configuration);
            saved.add(new Saved(configuration, image.get("Layers").texts(), tags.isEmpty() ? List.of(id) : tags));
        }
        return saved;
    }

    /** Hashes a file once, however many names it has. Nobody else can change it afterwards. */
    private BlobDescriptor describe(String name) throws IOException {
        Path file = files.file(name);
        BasicFileAttributes status = Files.readAttributes(file, BasicFileAttributes.class);
        BlobDescriptor blob = byInode.get(status.fileKey());
        if (blob == null) {
            blob = new BlobDescriptor(Digest.of(file), status.size());
            byInode.put(status.fileKey(), blob);
            names.put(blob, name);
        }
        Optional<Digest> stated = digestIn(name);
        if (stated.isPresent()) {
            stated.get().check("a blob", blob.digest());
        }
        return blob;
    }

    private static Optional<Digest> digestIn(String name) {
        Matcher found = DIGEST_IN_NAME.matcher(name);
        return found.matches() ? Optional.of(new Digest("sha256", found.group(1))) : Optional.empty();
    }
}
