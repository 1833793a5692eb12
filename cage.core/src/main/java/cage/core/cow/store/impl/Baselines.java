package cage.core.cow.store.impl;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the host had at some paths after a part of a workspace was applied. These changed after the start, but not by the
 * host's doing. The file has a line {@code LAYER PATH STAT|-} for each.
 */
public final class Baselines {
    private static final String FILE = "baselines";

    private final Map<String, Optional<Stat>> stats = new HashMap<>();

    public static Baselines read(Path folder) throws IOException {
        Baselines baselines = new Baselines();
        if (Files.exists(folder.resolve(FILE))) {
            StoredLines.read(
                    folder.resolve(FILE),
                    words -> baselines.stats.put(
                            words[0] + " " + words[1],
                            words[2].equals("-") ? Optional.empty() : Optional.of(Stat.parse(words[2]))));
        }
        return baselines;
    }

    /** Returns whether the host has changed a path since, or empty if the path has no baseline. */
    public Optional<Boolean> hostChanged(Layer layer, Path path, @Nullable Stat now) {
        return Optional.ofNullable(stats.isEmpty() ? null : stats.get(keyOf(layer, path)))
                .map(then -> !then.equals(Optional.ofNullable(now)));
    }

    public void put(Layer layer, Path path, @Nullable Stat now) {
        stats.put(keyOf(layer, path), Optional.ofNullable(now));
    }

    public void write(Path folder) throws IOException {
        StoredLines.write(folder.resolve(FILE), out -> {
            for (Map.Entry<String, Optional<Stat>> entry : stats.entrySet()) {
                out.write(entry.getKey() + " "
                        + entry.getValue().map(Stat::toWord).orElse("-") + "\n");
            }
        });
    }

    private static String keyOf(Layer layer, Path path) {
        return layer.number() + " " + StoredPaths.write(path);
    }
}
