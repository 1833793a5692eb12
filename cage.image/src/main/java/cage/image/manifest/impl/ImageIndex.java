package cage.image.manifest.impl;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A list of images, or of further lists. Attestations and what else is no image are left out. */
public record ImageIndex(List<Item> items) implements ImageDocument {
    /**
     * A manifest or an index.
     *
     * @param names what a layout or an archive calls it
     */
    public record Item(BlobDescriptor blob, ImagePlatform platform, List<String> names) {}

    /** Reads an index, such as the {@code index.json} of a layout. */
    public static ImageIndex read(JsonValue json) throws IOException {
        List<Item> items = new ArrayList<>();
        for (JsonValue item : json.get("manifests").items()) {
            ImagePlatform platform = ImagePlatform.read(item.get("platform"));
            if (isImage(item) && !platform.os().equals("unknown")) {
                items.add(new Item(BlobDescriptor.read(item), platform, names(item.get("annotations"))));
            }
        }
        return new ImageIndex(List.copyOf(items));
    }

    /** Schema 1 counts, so that it is refused by name. The annotations are buildx's and containerd's for what is attached. */
    private static boolean isImage(JsonValue item) throws IOException {
        String type = item.get("mediaType").text();
        String artifact = item.get("artifactType").text();
        return (MediaTypes.MANIFESTS.contains(type)
                        || MediaTypes.INDEXES.contains(type)
                        || type.startsWith(MediaTypes.SCHEMA_1))
                && (artifact.isEmpty() || MediaTypes.CONFIGURATIONS.contains(artifact))
                && !item.get("annotations").get("vnd.docker.reference.type").isPresent()
                && !item.get("annotations")
                        .get("io.containerd.manifest.subject")
                        .isPresent();
    }

    /** Docker puts the bare tag under OCI's key, and the whole name under containerd's. */
    private static List<String> names(JsonValue annotations) throws IOException {
        List<String> names = new ArrayList<>();
        for (String key : List.of("org.opencontainers.image.ref.name", "io.containerd.image.name")) {
            String name = annotations.get(key).text();
            if (!name.isEmpty()) {
                names.add(name);
            }
        }
        return List.copyOf(names);
    }
}
