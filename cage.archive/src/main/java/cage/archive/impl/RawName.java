package cage.archive.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/**
 * A path in an archive. It reaches the disk as the same bytes under any locale.
 *
 * @param bytes one character for each byte
 */
record RawName(String bytes) {
    /** With the cache's own path in front, a name must stay below the kernel's 4096 bytes. */
    static final int MAX_BYTES = 2048;

    /** Walking a tree holds a descriptor for each level. */
    static final int MAX_DEPTH = 256;

    private static final int SHOWN_CHARS = 200;
    private static final Path NOWHERE = Path.of("/dev/null");

    /** Returns the bytes of a path. */
    static RawName of(Path path) {
        String text = path.toString();
        if (isAscii(text)) {
            return new RawName(text);
        }
        // A URI has the bytes that the locale cannot spell. Making one looks the path up, which ends at /dev/null.
        String uri =
                NOWHERE.resolve(path.subpath(0, path.getNameCount())).toUri().getRawPath();
        String escapes = uri.substring(NOWHERE.toString().length() + (path.isAbsolute() ? 0 : 1));
        return new RawName(URLDecoder.decode(escapes.replace("+", "%2B"), ISO_8859_1));
    }

    /** Returns the names that lead from the root to this one. A leading slash means the root, as it does to tar. */
    List<String> steps() throws IOException {
        List<String> steps = new ArrayList<>();
        for (String step : checked().split("/", -1)) {
            switch (step) {
                case "", "." -> {}
                case ".." -> throw new IOException(this + " contains \"..\", which could lead out of the root");
                default -> steps.add(step);
            }
        }
        if (steps.size() > MAX_DEPTH) {
            throw new IOException(this + " is more than " + MAX_DEPTH + " folders deep");
        }
        return steps;
    }

    /**
     * Returns the path with the slashes that Java would drop, as far as it can hold them: one at the end, which says
     * that this must be a folder, and two in a row.
     */
    Path toExactPath() throws IOException {
        Path path = Path.of("");
        for (String piece : checked().split("(?<=/)/+", -1)) {
            // Resolving adds a slash to the one with which the piece before ends.
            path = path.resolve(piece.length() > 1 && piece.endsWith("/") ? escaped(piece) : toPath(piece));
        }
        return path;
    }

    private String checked() throws IOException {
        if (bytes.length() > MAX_BYTES || bytes.indexOf(0) >= 0) {
            throw new IOException(this + " is longer than " + MAX_BYTES + " bytes or contains a NUL");
        }
        return bytes;
    }

    static Path toPath(String bytes) {
        return isAscii(bytes) ? Path.of(bytes) : escaped(bytes);
    }

    private static boolean isAscii(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) >= 0x80) {
                return false;
            }
        }
        return true;
    }

    /** Text passes through the locale on its way into a Path, and the escapes of a URI do not. */
    private static Path escaped(String bytes) {
        String escapes = HexFormat.of().withPrefix("%").formatHex(bytes.getBytes(ISO_8859_1));
        Path absolute = Path.of(URI.create("file:///" + escapes.replaceFirst("^%2f", "")));
        return bytes.startsWith("/") ? absolute : absolute.subpath(0, absolute.getNameCount());
    }

    @Override
    public String toString() {
        String text = new String(bytes.getBytes(ISO_8859_1), UTF_8);
        return '"' + (text.length() > SHOWN_CHARS ? text.substring(0, SHOWN_CHARS) + "..." : text) + '"';
    }
}
