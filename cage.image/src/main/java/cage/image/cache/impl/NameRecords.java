package cage.image.cache.impl;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import cage.api.ImageReference;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;

/** The folder that leads from names to entries, with a file for each name. It is changed under the cache's lock. */
final class NameRecords {
    private static final String ENTRY = "entry";
    private static final String REFERENCE = "reference";
    private static final String DRAFT = "new";

    private final Path folder;
    private final String architecture;

    /** Machines of several architectures can share a home, and a name leads each to another image. */
    NameRecords(Path folder, String architecture) {
        this.folder = folder;
        this.architecture = architecture;
    }

    /** Returns the name of an entry, which may be gone. */
    Optional<String> find(CacheKey name) throws IOException {
        Properties found = PropertyFiles.read(file(name));
        String entry = found.getProperty(ENTRY, "");
        return found.equals(record(name, entry)) ? Optional.of(entry) : Optional.empty();
    }

    void put(CacheKey name, String entry) throws IOException {
        Path draft = Files.createDirectories(folder).resolve(DRAFT);
        PropertyFiles.write(draft, record(name, entry));
        Files.move(draft, file(name), ATOMIC_MOVE);
    }

    /** Returns the references of each entry that has some. */
    Map<String, List<ImageReference>> references() throws IOException {
        Map<String, List<ImageReference>> references = new HashMap<>();
        for (Path file : Directories.list(folder)) {
            if (file.endsWith(DRAFT)) {
                continue;
            }
            Properties found = PropertyFiles.read(file);
            try {
                ImageReference reference = ImageReference.parse(found.getProperty(REFERENCE, ""));
                references
                        .computeIfAbsent(found.getProperty(ENTRY, ""), entry -> new ArrayList<>())
                        .add(reference);
            } catch (IllegalArgumentException e) {
                // It is an alias, or damaged.
            }
        }
        references.replaceAll((entry, all) -> all.stream()
                .distinct()
                .sorted(Comparator.comparing(ImageReference::toString))
                .toList());
        return references;
    }

    /** Removes the names that lead to none of these entries. */
    void keepOnly(List<String> entries) throws IOException {
        for (Path file : Directories.list(folder)) {
            if (!entries.contains(PropertyFiles.read(file).getProperty(ENTRY, ""))) {
                Files.delete(file);
            }
        }
    }

    private Properties record(CacheKey name, String entry) {
        Properties record = new Properties();
        record.setProperty(name.isReference() ? REFERENCE : "alias", name.text());
        record.setProperty("architecture", architecture);
        record.setProperty("stamp", name.stamp());
        record.setProperty(ENTRY, entry);
        return record;
    }

    private Path file(CacheKey name) {
        return folder.resolve(
                HexFormat.of().toHexDigits(NameHash.of(architecture + " " + name.text())) + ImageCache.VERSION);
    }
}
