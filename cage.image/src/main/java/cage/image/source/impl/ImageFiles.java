package cage.image.source.impl;

import cage.api.HostPath;
import cage.api.Text;
import cage.image.manifest.impl.JsonValue;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** The files in the folder of a local image, whose maker chose their names and their kinds. */
final class ImageFiles {
    private final Path folder;

    ImageFiles(Path folder) throws IOException {
        this.folder = folder.toRealPath();
    }

    /** What the caller may not look at counts, so that opening it tells why. */
    boolean has(String name) {
        return !Files.notExists(resolve(name));
    }

    /** Returns a regular file in the folder. Opening anything else could block, or read what is not the image's. */
    Path file(String name) throws IOException {
        if (!has(name)) {
            throw new IOException("it lacks the file " + Text.quoted(name));
        }
        Path real = resolve(name).toRealPath();
        if (!real.startsWith(folder)) {
            throw new IOException("its file " + Text.quoted(name) + " leads out of the image's folder; if you trust"
                    + " its links, copy the folder with cp -RL");
        }
        if (!Files.isRegularFile(real)) {
            throw new IOException("its " + Text.quoted(name) + " is not a regular file");
        }
        return real;
    }

    /** Reads a file that is no larger than a JSON document. */
    byte[] read(String name) throws IOException {
        try (InputStream in = Files.newInputStream(file(name))) {
            byte[] bytes = in.readNBytes(JsonValue.MAX_BYTES + 1);
            JsonValue.checkSize(Text.quoted(name), bytes.length);
            return bytes;
        }
    }

    JsonValue json(String name) throws IOException {
        return JsonValue.parse(name, read(name));
    }

    /** Through HostPath, the name is UTF-8 under any locale. */
    private Path resolve(String name) {
        Path absolute = HostPath.of("/" + name).toPath().normalize();
        return absolute.getNameCount() == 0 ? folder : folder.resolve(absolute.subpath(0, absolute.getNameCount()));
    }
}
