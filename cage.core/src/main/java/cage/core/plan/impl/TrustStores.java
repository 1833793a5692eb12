package cage.core.plan.impl;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells whether a given root says for itself which certificate authorities to trust. */
final class TrustStores {
    /** Where TLS libraries look, on Debian, Alpine, Fedora and openSUSE. */
    private static final List<String> PLACES = List.of(
            "etc/ssl/certs", "etc/ssl/cert.pem", "etc/pki/tls/certs", "etc/pki/tls/cert.pem", "etc/ssl/ca-bundle.pem");

    /** The kernel's limit for one path. */
    private static final int MOST_LINKS = 40;

    private final Path root;
    private int links;

    private TrustStores(Path root) {
        this.root = root;
    }

    static boolean hasOne(Path root) throws IOException {
        for (String place : PLACES) {
            Path found = new TrustStores(root).find(root, Path.of(place));
            if (found != null && !isEmptyFolder(found)) {
                return true;
            }
        }
        return false;
    }

    /** OpenSSL's package makes the folder, and leaves it to another to bring the certificates. */
    private static boolean isEmptyFolder(Path path) throws IOException {
        if (!Files.isDirectory(path) || !Files.isReadable(path)) {
            return false;
        }
        try (Stream<Path> entries = Files.list(path)) {
            return entries.findAny().isEmpty();
        }
    }

    /** Follows a path as the sandbox will, where no link leads to the host. Returns null if nothing is there. */
    private @Nullable Path find(Path folder, Path path) throws IOException {
        Path at = path.isAbsolute() ? root : folder;
        for (Path name : path) {
            Path next = at.resolve(name);
            if (name.toString().equals("..")) {
                at = at.equals(root) ? root : at.getParent();
            } else if (Files.isSymbolicLink(next)) {
                at = ++links > MOST_LINKS ? null : find(at, Files.readSymbolicLink(next));
            } else if (!name.toString().equals(".")) {
                at = Files.exists(next) ? next : null;
            }
            if (at == null) {
                return null;
            }
        }
        return at;
    }
}
