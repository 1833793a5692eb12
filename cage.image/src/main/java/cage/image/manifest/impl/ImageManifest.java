package cage.image.manifest.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** The blobs of an image for one platform. Its lowest layer comes first. */
public record ImageManifest(BlobDescriptor configuration, List<BlobDescriptor> layers) implements ImageDocument {
    private static final int MAX_LAYERS = 1000;

    static ImageManifest read(JsonValue json) throws IOException {
        JsonValue configuration = json.get("config");
        if (!configuration.isPresent()) {
            throw configuration.invalid("is missing");
        }
        String type = configuration.get("mediaType").text();
        if (!MediaTypes.CONFIGURATIONS.contains(type)) {
            String artifact = json.get("artifactType").text();
            throw MediaTypes.artifact(artifact.isEmpty() ? type : artifact);
        }
        List<JsonValue> items = json.get("layers").items();
        checkLayerCount(items.size());
        List<BlobDescriptor> layers = new ArrayList<>();
        for (JsonValue layer : items) {
            MediaTypes.requireLayer(layer.get("mediaType").text(), layers.size() + 1);
            layers.add(BlobDescriptor.read(layer));
        }
        return new ImageManifest(BlobDescriptor.read(configuration), List.copyOf(layers));
    }

    public static void checkLayerCount(int count) throws IOException {
        if (count > MAX_LAYERS) {
            throw new IOException("it has more than " + MAX_LAYERS + " layers");
        }
    }

    /** Writes a manifest for an image that came without one. These bytes give it its name in the cache. */
    public byte[] toBytes() {
        return "{\"schemaVersion\":2,\"mediaType\":\"%s\",\"config\":%s,\"layers\":[%s]}"
                .formatted(
                        MediaTypes.OCI_MANIFEST,
                        json(MediaTypes.OCI_CONFIGURATION, configuration),
                        layers.stream()
                                .map(layer -> json(MediaTypes.OCI_LAYER, layer))
                                .collect(Collectors.joining(",")))
                .getBytes(UTF_8);
    }

    private static String json(String type, BlobDescriptor blob) {
        return "{\"mediaType\":\"%s\",\"digest\":\"%s\",\"size\":%s}".formatted(type, blob.digest(), blob.size());
    }
}
