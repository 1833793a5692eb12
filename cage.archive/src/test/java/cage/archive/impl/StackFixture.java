package cage.archive.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import cage.archive.layers.LayerStack;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;

/** Flattens layers, with cage and with umoci. */
abstract class StackFixture extends CacheFixture {
    private static final String DESCRIPTOR =
            "{\"mediaType\":\"application/vnd.oci.image.%s\",\"digest\":\"sha256:%s\",\"size\":%d%s}";

    /** A folder that no entry describes has the time of its making, and umoci gives that to its parent too. */
    private static final String LISTING = """
            cd "$1"; export LC_ALL=C
            { find . -mindepth 1 -type d -printf '%p %y %m\\n'
              find . ! -type d -printf '%p %y %m %n %s %T@ %l\\n'
              [ -z "$2" ] || find . -mindepth 1 -type d -printf '%p %T@\\n'
              find . -type f -exec cksum {} +; } | sort | cat -v
            """;

    /** What the last stack's {@code finish} returned. */
    long size;

    Path newRoot() throws IOException {
        return Files.createDirectory(Files.createTempDirectory(scratch, "stack").resolve("root"));
    }

    Path flatten(Tar... layers) throws IOException {
        return flatten(bytesOf(layers));
    }

    Path flatten(List<byte[]> layers) throws IOException {
        Path root = newRoot();
        LayerStack stack = new LayerStack(root, properties::get);
        for (byte[] layer : layers) {
            stack.apply(new ByteArrayInputStream(layer), sha256());
        }
        size = stack.finish();
        return root;
    }

    void assertStackRefused(String cause, Tar... layers) {
        assertThatIOException().isThrownBy(() -> flatten(layers)).withMessageContaining(cause);
    }

    /** Returns cage's root, having compared it with umoci's in all but the times of folders. */
    Path likeUmoci(Tar... layers) throws Exception {
        return likeUmoci(bytesOf(layers), false);
    }

    Path likeUmoci(List<byte[]> layers, boolean folderTimes) throws Exception {
        Path root = flatten(layers);
        assertSameTree(root, umoci(layers), folderTimes);
        return root;
    }

    void assertSameTree(Path actual, Path expected, boolean folderTimes) throws Exception {
        String times = folderTimes ? "times" : "";
        assertThat(shell(LISTING, actual, times)).isEqualTo(shell(LISTING, expected, times));
    }

    /** Unpacks plain layers, from an OCI layout that is written here so that they stay as they are. */
    Path umoci(List<byte[]> layers) throws Exception {
        Path layout = Files.createTempDirectory(scratch, "layout");
        Files.createDirectories(layout.resolve("blobs/sha256"));
        List<String> descriptors = new ArrayList<>();
        List<String> diffs = new ArrayList<>();
        for (byte[] layer : layers) {
            descriptors.add(blob(layout, "layer.v1.tar", layer, ""));
            diffs.add("\"sha256:" + hex(layer) + '"');
        }
        String config = "{\"os\":\"linux\",\"architecture\":\"amd64\",\"rootfs\":{\"type\":\"layers\",\"diff_ids\":%s}}"
                .formatted(diffs);
        String manifest = "{\"schemaVersion\":2,\"config\":%s,\"layers\":%s}"
                .formatted(blob(layout, "config.v1+json", config.getBytes(ISO_8859_1), ""), descriptors);
        String tag = ",\"annotations\":{\"org.opencontainers.image.ref.name\":\"tag\"}";
        String image = blob(layout, "manifest.v1+json", manifest.getBytes(ISO_8859_1), tag);
        Files.writeString(layout.resolve("index.json"), "{\"schemaVersion\":2,\"manifests\":[" + image + "]}");
        Files.writeString(layout.resolve("oci-layout"), "{\"imageLayoutVersion\":\"1.0.0\"}");
        shell("umask 022; umoci unpack --rootless --image $1:tag $1/bundle", layout);
        return layout.resolve("bundle/rootfs");
    }

    /** Returns every path beneath a root, in order. */
    static List<String> names(Path root) throws IOException {
        try (Stream<Path> paths = Files.walk(root)) {
            return paths.skip(1)
                    .map(path -> root.relativize(path).toString())
                    .sorted()
                    .toList();
        }
    }

    static byte[] gzip(byte[] data) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
            out.write(data);
        }
        return bytes.toByteArray();
    }

    static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError(e);
        }
    }

    private static List<byte[]> bytesOf(Tar... layers) {
        return Stream.of(layers).map(Tar::bytes).toList();
    }

    private static String blob(Path layout, String type, byte[] data, String more) throws IOException {
        Files.write(layout.resolve("blobs/sha256/" + hex(data)), data);
        return DESCRIPTOR.formatted(type, hex(data), data.length, more);
    }

    private static String hex(byte[] data) {
        return HexFormat.of().formatHex(sha256().digest(data));
    }
}
