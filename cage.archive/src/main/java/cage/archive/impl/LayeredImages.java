package cage.archive.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Tells a container image from a root. An image unpacks well, but to a folder of further archives. */
final class LayeredImages {
    private static final int MANIFEST_BYTES = 1 << 20;

    private LayeredImages() {}

    /** Refuses a tree that is an image, or one folder that is. */
    static void refuse(Path tree) throws IOException {
        refuseAtTop(tree, "");
        List<Path> top;
        try (Stream<Path> entries = Files.list(tree)) {
            top = entries.limit(2).toList();
        }
        if (top.size() == 1 && Files.isDirectory(top.get(0), NOFOLLOW_LINKS)) {
            refuseAtTop(top.get(0), "pack it without its top folder and ");
        }
    }

    private static void refuseAtTop(Path folder, String first) throws IOException {
        if (has(folder, "bin") || has(folder, "usr")) {
            return;
        }
        if (listsLayers(folder.resolve("manifest.json")) || (has(folder, "repositories") && holdsLayer(folder))) {
            throw refusal("as docker save writes it", first, "docker-archive");
        }
        if (has(folder, "oci-layout")) {
            throw refusal("in the OCI layout", first, "oci-archive");
        }
    }

    private static boolean listsLayers(Path manifest) throws IOException {
        if (!Files.isRegularFile(manifest, NOFOLLOW_LINKS)) {
            return false;
        }
        try (InputStream in = Files.newInputStream(manifest)) {
            return new String(in.readNBytes(MANIFEST_BYTES), ISO_8859_1).contains("\"Layers\"");
        }
    }

    /** Before Docker 1.10 there was no manifest. */
    private static boolean holdsLayer(Path folder) throws IOException {
        try (Stream<Path> layers = Files.find(folder, 2, (path, status) -> path.endsWith("layer.tar"))) {
            return layers.findAny().isPresent();
        }
    }

    private static boolean has(Path folder, String name) {
        return Files.exists(folder.resolve(name), NOFOLLOW_LINKS);
    }

    private static IOException refusal(String form, String first, String transport) {
        return new IOException("it is an image in layers, " + form + ", and no root; " + first + "run it with --image "
                + transport + ":FILE, which in Java is SandboxPolicy.Builder.image");
    }
}
