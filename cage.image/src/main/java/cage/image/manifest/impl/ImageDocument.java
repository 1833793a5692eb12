package cage.image.manifest.impl;

import java.io.IOException;

/** What a tag or an index points to. */
public sealed interface ImageDocument permits ImageIndex, ImageManifest {
    /** The bytes alone tell which it is. What a registry says of them is not covered by their digest. */
    static ImageDocument parse(byte[] bytes) throws IOException {
        JsonValue json = JsonValue.parse("the manifest", bytes);
        JsonValue version = json.get("schemaVersion");
        if (version.count() == 1) {
            throw new IOException("its manifest has Docker's obsolete schema 1; convert the image with"
                    + " skopeo copy --format oci");
        }
        if (version.count() != 2) {
            throw version.invalid("must be 2");
        }
        String type = json.get("mediaType").text();
        boolean hasManifests = json.get("manifests").isPresent();
        if (hasManifests
                && (json.get("layers").isPresent() || json.get("config").isPresent())) {
            throw json.invalid("is both an index and a manifest");
        }
        if (MediaTypes.INDEXES.contains(type) || (type.isEmpty() && hasManifests)) {
            return ImageIndex.read(json);
        }
        if (MediaTypes.MANIFESTS.contains(type) || type.isEmpty()) {
            return ImageManifest.read(json);
        }
        throw MediaTypes.artifact(type);
    }
}
