package cage.image.manifest.impl;

import cage.api.Text;
import java.io.IOException;
import java.util.Set;

/** The kinds of blob, in OCI's words and in Docker's. */
final class MediaTypes {
    private static final String OCI = "application/vnd.oci.image.";
    private static final String DOCKER = "application/vnd.docker.";

    static final String OCI_MANIFEST = OCI + "manifest.v1+json";
    static final String OCI_CONFIGURATION = OCI + "config.v1+json";
    static final String OCI_LAYER = OCI + "layer.v1.tar";
    static final String SCHEMA_1 = DOCKER + "distribution.manifest.v1+";

    static final Set<String> INDEXES = Set.of(OCI + "index.v1+json", DOCKER + "distribution.manifest.list.v2+json");
    static final Set<String> MANIFESTS = Set.of(OCI_MANIFEST, DOCKER + "distribution.manifest.v2+json");

    /** Docker 1.10 pushed configurations with the last of these. */
    static final Set<String> CONFIGURATIONS =
            Set.of(OCI_CONFIGURATION, DOCKER + "container.image.v1+json", "application/octet-stream");

    /** Tools mislabel compression, so the content tells that. */
    private static final Set<String> LAYERS = Set.of(
            OCI_LAYER,
            OCI_LAYER + "+gzip",
            OCI_LAYER + "+zstd",
            DOCKER + "image.rootfs.diff.tar",
            DOCKER + "image.rootfs.diff.tar.gzip",
            DOCKER + "image.rootfs.diff.tar.zstd");

    private MediaTypes() {}

    static void requireLayer(String type, int number) throws IOException {
        if (type.endsWith("+encrypted")) {
            throw new IOException(
                    "layer " + number + " is encrypted; make a plain copy with skopeo copy --decryption-key");
        }
        if (type.startsWith(OCI + "layer.nondistributable.") || type.startsWith(DOCKER + "image.rootfs.foreign.")) {
            throw new IOException("layer " + number + " is foreign: it lies outside the image, at an address that cage"
                    + " does not follow; pull the image with docker, and use the output of docker save");
        }
        if (!LAYERS.contains(type)) {
            throw artifact(type);
        }
    }

    static IOException artifact(String type) {
        return new IOException("it is no container image, but an artifact with " + Text.quoted(type));
    }
}
