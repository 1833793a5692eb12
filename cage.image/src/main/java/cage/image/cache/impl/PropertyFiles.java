package cage.image.cache.impl;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Properties;

/** The small files of the cache. */
final class PropertyFiles {
    private PropertyFiles() {}

    /** A file that is missing or damaged has no properties. */
    static Properties read(Path file) throws IOException {
        Properties properties = new Properties();
        try (InputStream in = Files.newInputStream(file)) {
            properties.load(in);
        } catch (NoSuchFileException | IllegalArgumentException e) {
            properties.clear();
        }
        return properties;
    }

    /** Returns once the content is on the disk. */
    static void write(Path file, Properties properties) throws IOException {
        try (FileChannel out = FileChannel.open(file, CREATE, TRUNCATE_EXISTING, WRITE)) {
            properties.store(Channels.newOutputStream(out), null);
            out.force(true);
        }
    }
}
