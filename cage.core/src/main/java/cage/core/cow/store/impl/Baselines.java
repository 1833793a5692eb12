package cage.core.cow.store.impl;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What the host had at some paths when a part of a workspace was applied or discarded. From then on the programs work on
 * that, although it changed after the start. The file has a line {@code LAYER PATH STAT|- PAGES TIME} for each.
 */
public final class Baselines {
    private static final String FILE = "baselines";

    /**
     * One path's.
     *
     * @param pages how many pages the log had when the host's own edit was let in, or 0. A rollback to one of those
     *     brings back work that knew nothing of the edit.
     */
    private record Baseline(@Nullable Stat stat, int pages, Instant noted) {}

    private final Instant began = Instant.now().minus(FileClock.LONGEST_TICK);
    private final Path file;
    private final Map<String, Baseline> all = new HashMap<>();

    /** Reads those of the layers in a folder. */
    public Baselines(Path folder) throws IOException {
        file = folder.resolve(FILE);
        if (Files.exists(file)) {
            StoredLines.read(
                    file,
                    words -> all.put(
                            words[0] + " " + words[1],
                            new Baseline(
                                    words[2].equals("-") ? null : Stat.parse(words[2]),
                                    Integer.parseInt(words[3]),
                                    Instant.parse(words[4]))));
        }
    }

    /** Returns whether the host has changed a path since, or empty if the path has no baseline. */
    public Optional<Boolean> hostChanged(Layer layer, Path path, @Nullable Stat now, Census census) throws IOException {
        Baseline then = get(layer, path).orElse(null);
        if (then == null) {
            return Optional.empty();
        }
        // What was absent then and is now may have come and gone.
        return Optional.of(
                !Objects.equals(then.stat(), now) || (now == null && census.cameAfter(layer, path, then.noted())));
    }

    public Optional<Stat> find(Layer layer, Path path) {
        return get(layer, path).map(Baseline::stat);
    }

    /** Notes what an apply has left. */
    public void renew(Layer layer, Path path, @Nullable Stat now) {
        all.put(
                keyOf(layer, path),
                new Baseline(now, get(layer, path).map(Baseline::pages).orElse(0), began));
    }

    /** Notes the host's own edit, which the programs see from now on. */
    public void accept(Layer layer, Path path, @Nullable Stat now, int pages) {
        all.put(keyOf(layer, path), new Baseline(now, pages, began));
    }

    /** Makes the host's edits conflicts again that a page is older than. */
    public void revoke(int page) throws IOException {
        if (all.values().removeIf(baseline -> baseline.pages() >= page)) {
            write();
        }
    }

    /** Whether a rollback can take a path's baseline away. */
    public boolean isRevocable(Layer layer, Path path) {
        return get(layer, path).filter(baseline -> baseline.pages() > 0).isPresent();
    }

    /** Says that the log has lost its pages, so that no rollback can bring older work back. */
    public void confirm() throws IOException {
        if (!all.isEmpty()) {
            all.replaceAll((key, baseline) -> new Baseline(baseline.stat(), 0, baseline.noted()));
            write();
        }
    }

    public void write() throws IOException {
        StoredLines.write(file, out -> {
            for (Map.Entry<String, Baseline> entry : all.entrySet()) {
                Stat stat = entry.getValue().stat();
                out.write(entry.getKey() + " " + (stat == null ? "-" : stat.toWord()) + " "
                        + entry.getValue().pages() + " " + entry.getValue().noted() + "\n");
            }
        });
    }

    private Optional<Baseline> get(Layer layer, Path path) {
        return Optional.ofNullable(all.isEmpty() ? null : all.get(keyOf(layer, path)));
    }

    private static String keyOf(Layer layer, Path path) {
        return layer.number() + " " + StoredPaths.write(path);
    }
}
