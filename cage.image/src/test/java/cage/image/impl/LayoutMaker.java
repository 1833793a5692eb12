package cage.image.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;

/** Writes an OCI layout blob by blob, because a tool would refuse to write the bad ones. JSON has ' for ". */
final class LayoutMaker {
    static final String INDEX = "application/vnd.oci.image.index.v1+json";
    static final String MANIFEST = "application/vnd.oci.image.manifest.v1+json";
    static final String CONFIG = "application/vnd.oci.image.config.v1+json";
    static final String LAYER = "application/vnd.oci.image.layer.v1.tar";

    /** A descriptor. Its text is its JSON. */
    record Ref(String type, String digest, long size, String more) {
        Ref with(String fields) {
            return new Ref(type, digest, size, more + "," + fields);
        }

        Ref as(String other) {
            return new Ref(other, digest, size, more);
        }

        Ref sized(long other) {
            return new Ref(type, digest, other, more);
        }

        Ref tagged(String tag) {
            return with("'annotations':{'org.opencontainers.image.ref.name':'" + tag + "'}");
        }

        Ref on(String platform) {
            return with("'platform':{" + platformFields(platform) + "}");
        }

        String hex() {
            return digest.substring(digest.indexOf(':') + 1);
        }

        @Override
        public String toString() {
            return "{'mediaType':'" + type + "','digest':'" + digest + "','size':" + size + more + "}";
        }
    }

    final Path folder;
    String algorithm = "sha256";

    LayoutMaker(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
    }

    /** Takes a name and a content for each file. A content that starts with {@code ->} makes a link. */
    static byte[] tar(String... files) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (TarArchiveOutputStream tar = new TarArchiveOutputStream(bytes)) {
            for (int i = 0; i < files.length; i += 2) {
                boolean isLink = files[i + 1].startsWith("->");
                byte[] content = isLink ? new byte[0] : files[i + 1].getBytes(UTF_8);
                TarArchiveEntry entry = new TarArchiveEntry(files[i], (byte) (isLink ? '2' : '0'));
                entry.setLinkName(isLink ? files[i + 1].substring(2) : "");
                entry.setSize(content.length);
                entry.setModTime(0);
                tar.putArchiveEntry(entry);
                tar.write(content);
                tar.closeArchiveEntry();
            }
        }
        return bytes.toByteArray();
    }

    static byte[] gzip(byte[] content) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
            out.write(content);
        }
        return bytes.toByteArray();
    }

    static byte[] json(Object text) {
        return text.toString().replace('\'', '"').getBytes(UTF_8);
    }

    Path file(Ref blob) {
        return folder.resolve("blobs/" + blob.digest().replace(':', '/'));
    }

    Ref blob(String type, byte[] bytes) throws IOException {
        Ref blob;
        try {
            byte[] hash =
                    MessageDigest.getInstance(algorithm.replace("sha", "SHA-")).digest(bytes);
            blob = new Ref(type, algorithm + ":" + HexFormat.of().formatHex(hash), bytes.length, "");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
        Files.createDirectories(folder.resolve("blobs/" + algorithm));
        Files.write(file(blob), bytes);
        return blob;
    }

    /** Makes a layer that is not compressed, so that its digest is its diff id. */
    Ref layer(String... files) throws IOException {
        return blob(LAYER, tar(files));
    }

    Ref configuration(String platform, String settings, Ref... layers) throws IOException {
        String ids = Stream.of(layers).map(layer -> "'" + layer.digest() + "'").collect(Collectors.joining(","));
        return blob(
                CONFIG,
                json("{" + platformFields(platform) + ",'config':{" + settings
                        + "},'rootfs':{'type':'layers','diff_ids':[" + ids + "]}}"));
    }

    Ref manifest(Ref configuration, Ref... layers) throws IOException {
        return blob(
                MANIFEST, json("{'schemaVersion':2,'config':" + configuration + ",'layers':" + List.of(layers) + "}"));
    }

    Ref image(Ref... layers) throws IOException {
        return manifest(configuration("linux/amd64", "", layers), layers);
    }

    /** Makes an image whose file {@code id} holds a text. */
    Ref marked(String id, String platform) throws IOException {
        Ref layer = layer("id", id);
        return manifest(configuration(platform, "", layer), layer);
    }

    Ref marked(String id) throws IOException {
        return marked(id, "linux/amd64");
    }

    Ref index(Ref... items) throws IOException {
        return blob(INDEX, json("{'schemaVersion':2,'manifests':" + List.of(items) + "}"));
    }

    /** Writes {@code index.json}, and returns the layout's reference. */
    String publish(Ref... items) throws IOException {
        Files.write(folder.resolve("index.json"), Files.readAllBytes(file(index(items))));
        return "oci:" + folder;
    }

    private static String platformFields(String platform) {
        String[] parts = (platform + "/").split("/", -1);
        return "'os':'" + parts[0] + "','architecture':'" + parts[1] + "','variant':'" + parts[2] + "'";
    }
}
