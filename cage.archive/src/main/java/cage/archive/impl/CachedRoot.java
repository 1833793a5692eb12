package cage.archive.impl;

import cage.api.RootCache;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.Properties;

/** What the cache knows of a root, and the file in which it keeps that. */
record CachedRoot(String digest, String source, Path folder, long size, Instant lastUsed) implements RootCache.Entry {
    static void write(Path info, String source, long size) throws IOException {
        Properties properties = new Properties();
        properties.setProperty("source", source);
        properties.setProperty("size", Long.toString(size));
        try (OutputStream out = Files.newOutputStream(info)) {
            properties.store(out, null);
        }
    }

    /** Returns nothing for a root that is being removed. A damaged file must not keep a root from being cleared. */
    static Optional<CachedRoot> read(Path info, Path root, String digest) throws IOException {
        Properties properties = new Properties();
        try (InputStream in = Files.newInputStream(info)) {
            properties.load(in);
            return Optional.of(new CachedRoot(
                    digest,
                    properties.getProperty("source", ""),
                    root,
                    Long.parseLong(properties.getProperty("size", "0")),
                    Files.getLastModifiedTime(info).toInstant()));
        } catch (NoSuchFileException | IllegalArgumentException e) {
            return Optional.empty();
        }
    }
}
