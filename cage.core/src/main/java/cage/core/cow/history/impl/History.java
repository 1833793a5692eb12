package cage.core.cow.history.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.SandboxException;
import cage.api.Text;
import cage.core.cow.store.impl.Baselines;
import cage.core.cow.store.impl.Failures;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.LayerFolder;
import cage.core.cow.store.impl.Manifest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;

/** A workspace's checkpoints, for the caller whose turn it is. */
public final class History {
    private static final int LONGEST_LABEL = 200;

    private final Grounds grounds;
    private final CheckpointLog log;
    private final Sources sources;

    /** Creates one. The log may have been read before. */
    public History(LayerFolder folder, Manifest manifest, List<Layer> layers, CheckpointLog log) {
        this.log = log;
        grounds = new Grounds(folder, manifest, layers);
        sources = new Sources(grounds, log);
    }

    /**
     * Returns the label.
     *
     * @throws IllegalArgumentException if it is not one
     */
    public static String checkLabel(String label) {
        if (label.isBlank()
                || label.length() > LONGEST_LABEL
                || !UTF_8.newEncoder().canEncode(label)
                || label.chars().anyMatch(Character::isISOControl)) {
            throw new IllegalArgumentException(
                    "a checkpoint's label must be 1 to " + LONGEST_LABEL + " characters on one line: "
                            + Text.quoted(label.substring(0, Math.min(label.length(), LONGEST_LABEL))));
        }
        return label;
    }

    /** Returns how many states the log has. */
    public int pages() throws IOException {
        log.refresh();
        return log.size();
    }

    public List<String> labels() throws IOException {
        log.refresh();
        return List.copyOf(log.labels().keySet());
    }

    /** Repeating it while nothing has changed does nothing, as a caller may who was killed before it knew. */
    public void checkpoint(String label) throws IOException {
        log.refresh();
        Checkpoint checkpoint = new Checkpoint(grounds, log);
        if (!log.leadsFrom(label)) {
            checkpoint.take(label);
        } else if (!checkpoint.isSameAs(log.stateAt(pageOf(label)))) {
            throw new SandboxException("a checkpoint has the label " + Text.quoted(label) + " already; choose another");
        }
    }

    public void rollback(String label) throws IOException {
        log.refresh();
        new Rollback(sources, pageOf(label)).run();
    }

    public Progress since(String label) throws IOException {
        log.refresh();
        return Progress.of(Difference.between(log.stateAt(pageOf(label)), scan().state, grounds), sources);
    }

    public InputStream open(Version file) throws IOException {
        return file.open(sources);
    }

    /** Whether the checkpoints are still those that the log has read, with no more than additions. */
    public boolean isIntact() throws IOException {
        return log.isIntact();
    }

    /** It reads none of them, so it works where one is damaged. */
    public void discardCheckpoints() throws IOException {
        if (Intent.find(grounds.folder().path()).isPresent()) {
            throw new SandboxException("a rollback was cut short, and needs them; roll back first");
        }
        log.clear();
        new Baselines(grounds.folder().path()).confirm();
    }

    /**
     * Finishes a rollback that was cut short.
     *
     * @return its label, if that could destroy what a program has done since
     */
    public Optional<String> finishRollback() throws IOException {
        Intent intent = Intent.find(grounds.folder().path()).orElse(null);
        if (intent == null) {
            return Optional.empty();
        }
        log.refresh();
        if (intent.open()) {
            return Optional.of(log.labelOf(intent.page()));
        }
        try {
            new Rollback(sources, intent.page()).run();
            return Optional.empty();
        } catch (IOException e) {
            throw Failures.of(
                    "a rollback to " + Text.quoted(log.labelOf(intent.page()))
                            + " was cut short. Stop the sandbox if one runs, and remove what keeps it from finishing",
                    e);
        }
    }

    /** Removes the {@link Copies}. No sandbox may be running. */
    public void dropCopies() throws IOException {
        if (Copies.areIn(grounds.folder().path())) {
            new Revision(sources, Copies.read(grounds.folder().path())::containsKey).commit();
            Copies.delete(grounds.folder().path());
        }
    }

    /** Returns a test for the paths at which a layer has no more than a copy of what the host has or had. */
    public BiPredicate<Layer, Path> copies() throws IOException {
        if (!Copies.areIn(grounds.folder().path())) {
            return (layer, path) -> false;
        }
        log.refresh();
        Scan scan = scan();
        return (layer, path) -> scan.showsHosts(Grounds.keyOf(layer, path));
    }

    /** Starts to take changes out of the present state. */
    public Revision revise() throws IOException {
        return new Revision(sources, key -> true);
    }

    private Scan scan() throws IOException {
        return new Scan(grounds, log.last(), key -> true);
    }

    private int pageOf(String label) throws SandboxException {
        Map<String, Integer> labels = log.labels();
        Integer page = labels.get(label);
        if (page == null) {
            List<String> newest = new ArrayList<>(labels.keySet());
            Collections.reverse(newest);
            throw new SandboxException("no checkpoint has the label " + Text.quoted(label)
                    + (newest.isEmpty() ? "; none has been taken" : "; the newest are " + Failures.some(newest)));
        }
        return page;
    }
}
