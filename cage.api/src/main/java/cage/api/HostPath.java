package cage.api;

import java.net.URI;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A path on the host. A relative one starts at the JVM's working directory.
 *
 * <p>Text reaches the kernel as UTF-8 under any locale, and a {@link Path} as the bytes that it stands for.
 */
public final class HostPath {
    private final String text;

    /** Set only where the bytes are not UTF-8, so that the text cannot stand for them. */
    private final @Nullable Path path;

    private HostPath(String text, @Nullable Path path) {
        this.text = text;
        this.path = path;
    }

    /** Returns the path that the text names. */
    public static HostPath of(String path) {
        if (Checks.text("a host path", path).isEmpty()) {
            throw new IllegalArgumentException("a host path must not be empty; \".\" is the working directory");
        }
        return new HostPath(path, null);
    }

    /** Returns a path of the default file system. */
    public static HostPath of(Path path) {
        if (!path.getFileSystem().equals(FileSystems.getDefault())) {
            throw new IllegalArgumentException("not a path of the host's file system: " + path.toUri());
        }
        String text = path.toString();
        if (text.chars().allMatch(c -> c < 0x80)) {
            return new HostPath(text.isEmpty() ? "." : text, null);
        }
        byte[] bytes = bytesOf(path);
        String decoded = new String(bytes, StandardCharsets.UTF_8);
        return new HostPath(decoded, Arrays.equals(bytes, decoded.getBytes(StandardCharsets.UTF_8)) ? null : path);
    }

    /** Returns the bytes that name this path to the kernel. */
    public byte[] toBytes() {
        return path == null ? text.getBytes(StandardCharsets.UTF_8) : bytesOf(path);
    }

    /**
     * A Path gives up its bytes only as the escapes of its URI; toString() has passed through the locale. Making the URI
     * looks the path up, so it is made beneath a file, where nothing can be found.
     */
    private static byte[] bytesOf(Path path) {
        String nowhere = "/dev/null";
        URI uri = Path.of(nowhere).resolve(path.subpath(0, path.getNameCount())).toUri();
        String escaped = uri.getRawPath().substring(nowhere.length() + (path.isAbsolute() ? 0 : 1));
        return URLDecoder.decode(escaped.replace("+", "%2B"), StandardCharsets.ISO_8859_1)
                .getBytes(StandardCharsets.ISO_8859_1);
    }

    /** Returns this path as an absolute {@link Path}, also where the locale cannot express it. */
    public Path toPath() {
        if (path != null) {
            return path.toAbsolutePath();
        }
        if (text.chars().allMatch(c -> c < 0x80)) {
            return Path.of(text).toAbsolutePath();
        }
        String base = text.startsWith("/") ? "file://" : Path.of("").toUri().toString();
        String escaped = URLEncoder.encode(text, StandardCharsets.UTF_8);
        return Path.of(URI.create(base + escaped.replace("+", "%20").replaceAll("(%2F)+", "/")));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof HostPath that && text.equals(that.text) && Objects.equals(path, that.path);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    /** Returns the path as it was given. */
    @Override
    public String toString() {
        return text;
    }
}
