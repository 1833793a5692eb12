package cage.core.cow.store.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.api.SandboxException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A workspace's {@link Census} on disk, for its later sandboxes and for other JVMs. The folder {@code census} has a file
 * for each count: a line {@code STAT complete|partial|separate}, then a line for each name. A file {@code *.had} has the
 * time of the host's last change to a path that both sides have. What is lost there is counted again,
 * and taken for partial, so nothing is synced.
 */
final class CensusFile {
    private static final String SWEPT = "swept";

    private final Path folder;

    CensusFile(Path set) {
        folder = set.resolve("census");
    }

    boolean has(Layer layer, Path path) {
        return Files.exists(fileOf(layer, path));
    }

    Census.@Nullable Count read(Layer layer, Path path) throws IOException {
        List<Census.Count> counts = new ArrayList<>();
        try {
            StoredLines.read(fileOf(layer, path), words -> {
                if (counts.isEmpty()) {
                    counts.add(new Census.Count(
                            Stat.parse(words[0]),
                            new HashSet<>(),
                            Census.Worth.valueOf(words[1].toUpperCase(Locale.ROOT))));
                } else {
                    counts.get(0).names().add(StoredPaths.relative(words[0]));
                }
            });
            return counts.isEmpty() ? null : counts.get(0);
        } catch (NoSuchFileException | SandboxException noneOrDamaged) {
            return null;
        }
    }

    void write(Layer layer, Path path, Census.Count count) throws IOException {
        jot(fileOf(layer, path), out -> {
            out.write(count.folder().toWord() + " " + count.worth().name().toLowerCase(Locale.ROOT) + "\n");
            for (Path name : count.names()) {
                out.write(StoredPaths.write(name) + "\n");
            }
        });
    }

    /** Returns the last change that was seen of a path on the host. */
    Optional<Instant> latecomer(Layer layer, Path path) throws IOException {
        List<Instant> moments = new ArrayList<>();
        Path mark = markOf(layer, path);
        try {
            if (Files.exists(mark)) {
                StoredLines.read(mark, words -> moments.add(Instant.parse(words[0])));
            }
        } catch (SandboxException damaged) {
            return Optional.of(Instant.MAX);
        }
        return moments.stream().findFirst();
    }

    void addLatecomer(Layer layer, Path path, Instant changed) throws IOException {
        if (!latecomer(layer, path).equals(Optional.of(changed))) {
            jot(markOf(layer, path), out -> out.write(changed + "\n"));
        }
    }

    /** Returns a moment by which the programs had written in no folder that lacks a count. */
    Optional<Instant> swept() throws IOException {
        List<Instant> moments = new ArrayList<>();
        String boot = Manifest.presentBoot(); // A loss of power can take counts, and leave this.
        try {
            StoredLines.read(folder.resolve(SWEPT), words -> {
                if (words[1].equals(boot)) {
                    moments.add(Instant.parse(words[0]));
                }
            });
        } catch (NoSuchFileException | SandboxException noneOrDamaged) {
            return Optional.empty();
        }
        return moments.stream().findFirst();
    }

    void markSwept(Instant moment) throws IOException {
        String boot = Manifest.presentBoot();
        jot(folder.resolve(SWEPT), out -> out.write(moment + " " + boot + "\n"));
    }

    /** Never makes the set's own folder, which may have been discarded. */
    private void jot(Path file, Disk.Content lines) throws IOException {
        var unused = folder.toFile().mkdir();
        StoredLines.jot(file, lines);
    }

    private Path markOf(Layer layer, Path path) {
        return folder.resolve(fileOf(layer, path).getFileName() + ".had");
    }

    private Path fileOf(Layer layer, Path path) {
        return folder.resolve(layer.number() + "-"
                + UUID.nameUUIDFromBytes(StoredPaths.write(path).getBytes(ISO_8859_1)));
    }
}
