package cage.core.cow.store.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.api.HostPath;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Path;

/** A path as one ASCII word: its bytes, escaped as in a URI. It reads the same under any locale. */
public final class StoredPaths {
    private static final Path ROOT = Path.of("/");

    private StoredPaths() {}

    /** A relative path is written as if it started at the root. */
    public static String write(Path path) {
        return escape(new String(HostPath.of(ROOT.resolve(path)).toBytes(), ISO_8859_1));
    }

    /** Takes bytes, one to a character. */
    static String escape(String bytes) {
        return URLEncoder.encode(bytes, ISO_8859_1).replace("+", "%20").replace("%2F", "/");
    }

    static Path absolute(String word) {
        return Path.of(URI.create("file://" + word));
    }

    public static Path relative(String word) {
        Path path = absolute(word);
        return path.equals(ROOT) ? HostFolder.TOP : path.subpath(0, path.getNameCount());
    }
}
