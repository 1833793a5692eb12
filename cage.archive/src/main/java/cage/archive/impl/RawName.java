package cage.archive.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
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
    private static final int MAX_BYTES = 2048;

    /** Walking a tree holds a descriptor for each level. */
    private static final int MAX_DEPTH = 256;

    private static final int SHOWN_CHARS = 200;

    static RawName ofText(String text) {
        return new RawName(new String(text.getBytes(UTF_8), ISO_8859_1));
    }

    /** Returns the names that lead from the root to this one. A leading slash means the root, as it does to tar. */
    List<Path> steps() throws IOException {
        List<Path> steps = new ArrayList<>();
        for (Path step : toPath()) {
            switch (step.toString()) {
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

    Path toPath() throws IOException {
        if (bytes.length() > MAX_BYTES || bytes.indexOf(0) >= 0) {
            throw new IOException(this + " is longer than " + MAX_BYTES + " bytes or contains a NUL");
        }
        if (bytes.chars().allMatch(c -> c < 0x80)) {
            return Path.of(bytes);
        }
        // Text passes through the locale on its way into a Path, and the escapes of a URI do not.
        StringBuilder uri = new StringBuilder("file://");
        for (String step : bytes.split("/", -1)) {
            if (!step.isEmpty()) {
                uri.append('/').append(HexFormat.of().withPrefix("%").formatHex(step.getBytes(ISO_8859_1)));
            }
        }
        Path absolute = Path.of(URI.create(uri.toString()));
        return bytes.startsWith("/") ? absolute : absolute.subpath(0, absolute.getNameCount());
    }

    @Override
    public String toString() {
        String text = new String(bytes.getBytes(ISO_8859_1), UTF_8);
        return '"' + (text.length() > SHOWN_CHARS ? text.substring(0, SHOWN_CHARS) + "..." : text) + '"';
    }
}
