package cage.core.cow.impl;

import cage.api.Change;
import cage.api.ChangeConflictException;
import cage.api.Changes;
import cage.api.RiskyChangeException;
import cage.api.SandboxException;
import cage.api.Text;
import cage.core.cow.history.impl.CheckpointLog;
import cage.core.cow.history.impl.History;
import cage.core.cow.history.impl.Progress;
import cage.core.cow.history.impl.Version;
import cage.core.cow.store.impl.Baselines;
import cage.core.cow.store.impl.Failures;
import cage.core.cow.store.impl.Holder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.Manifest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The changes of a workspace. It holds no lock: each call is a {@link Visit}. */
final class WorkspaceChanges implements Changes {
    private interface Action<T> {
        T run(Visit visit) throws IOException;
    }

    private final String name;
    private final Path path;
    private final String id;
    private final CheckpointLog log;

    /** By name, the files that were listed. Only those can be opened, so a hidden one never is. */
    private final Map<String, Version> files = new HashMap<>();

    private final Map<String, Map<String, Version>> filesAt = new HashMap<>();
    private @Nullable Predicate<Change> trusted;
    private boolean applied;
    private boolean closed;

    WorkspaceChanges(String name, Path path, Manifest manifest) {
        this.name = name;
        this.path = path;
        id = manifest.id();
        log = new CheckpointLog(path);
    }

    @Override
    public synchronized List<Change> list() throws IOException {
        return isApplied()
                ? List.of()
                : visit("list", false, visit -> review(visit, compare(visit)).list());
    }

    @Override
    public synchronized Set<Change> conflicts() throws IOException {
        return isApplied()
                ? Set.of()
                : visit("list", false, visit -> {
                    List<Edit> edits = compare(visit);
                    return review(visit, edits)
                            .of(new Applier(id, visit.layers, edits, new Journal(visit.folder)).conflicts());
                });
    }

    @Override
    public synchronized InputStream open(String file) throws IOException {
        if (!files.containsKey(file)) {
            list();
        }
        return open(file, files, "not an added or modified regular file");
    }

    @Override
    public synchronized InputStream openAt(String label, String file) throws IOException {
        if (!filesAt.getOrDefault(label, Map.of()).containsKey(file)) {
            since(label);
        }
        return open(file, filesAt.getOrDefault(label, Map.of()), "not a regular file that has changed since");
    }

    /** Applying all ends the workspace. */
    @Override
    public synchronized void apply() throws IOException {
        if (!isApplied()) {
            Offer offer = trusted == null ? null : offer("apply");
            Predicate<Change> allowed = offer == null || trusted == null ? change -> false : offer.among(trusted);
            change("apply", offer, (visit, set) -> {
                set.trust(allowed).apply();
                visit.folder.stopKeeping();
            });
            applied = true;
        }
    }

    @Override
    public synchronized void apply(Predicate<Change> which) throws IOException {
        if (!isApplied()) {
            Offer offer = offer("apply");
            Predicate<Change> allowed = offer.among(Objects.requireNonNullElse(trusted, change -> false));
            Predicate<Change> chosen = offer.among(which);
            change("apply", offer, (visit, set) -> set.trust(allowed).apply(chosen));
        }
    }

    @Override
    public synchronized Changes trust(Predicate<Change> which) {
        trusted = trusted == null ? which : trusted.or(which);
        return this;
    }

    @Override
    public synchronized String keep() throws IOException {
        return name;
    }

    @Override
    public synchronized void discard(Predicate<Change> which) throws IOException {
        if (!isApplied()) {
            Offer offer = offer("discard");
            Predicate<Change> chosen = offer.among(which);
            change("discard", offer, (visit, set) -> set.discard(chosen));
        }
    }

    @Override
    public synchronized void discard() throws IOException {
        if (!applied) {
            visit("discard", true, visit -> {
                visit.withChangeSet(ChangeSet::giveUp);
                return this;
            });
        }
        applied = true;
        close();
    }

    @Override
    public synchronized void checkpoint(String label) throws IOException {
        History.checkLabel(label);
        visit("take a checkpoint of", false, visit -> {
            visit.tidy();
            visit.history.checkpoint(label);
            return filesAt.remove(label) != null;
        });
    }

    @Override
    public synchronized List<String> checkpoints() throws IOException {
        return isApplied() ? List.of() : visit("list the checkpoints of", false, visit -> visit.history.labels());
    }

    @Override
    public synchronized void rollback(String label) throws IOException {
        History.checkLabel(label);
        visit("roll back", false, visit -> {
            visit.settle();
            files.clear();
            visit.history.rollback(label);
            return this;
        });
    }

    @Override
    public synchronized List<Change> since(String label) throws IOException {
        History.checkLabel(label);
        return visit("list", false, visit -> {
            visit.requireTidy();
            Progress progress = visit.history.since(label);
            files.putAll(progress.after());
            filesAt.clear();
            filesAt.put(label, progress.before());
            return List.copyOf(progress.changes());
        });
    }

    @Override
    public synchronized void discardCheckpoints() throws IOException {
        visit("discard the checkpoints of", false, visit -> {
            forgetFiles();
            visit.history.discardCheckpoints();
            return this;
        });
    }

    @Override
    public synchronized void close() {
        closed = true;
        forgetFiles();
    }

    private static List<Edit> compare(Visit visit) throws IOException {
        visit.requireTidy();
        BiPredicate<Layer, Path> copies = visit.history.copies();
        return Comparison.of(visit.layers, visit.manifest.start(), visit.census, new Baselines(visit.folder.path()))
                .stream()
                .filter(edit -> !copies.test(edit.layer(), edit.path()))
                .toList();
    }

    private Review review(Visit visit, List<Edit> edits) throws IOException {
        files.clear();
        edits.stream()
                .filter(Edit::isFile)
                .forEach(edit -> files.put(edit.name(), Version.inUpper(edit.layer(), edit.path())));
        return new Review(edits, visit.manifest);
    }

    private InputStream open(String file, Map<String, Version> known, String otherwise) throws IOException {
        Optional<InputStream> content = visit("read", false, visit -> {
            Version version = known.get(file);
            try {
                return version == null ? Optional.empty() : Optional.of(visit.history.open(version));
            } catch (NoSuchFileException goneSince) {
                return Optional.empty();
            }
        });
        return content.orElseThrow(() -> new NoSuchFileException(Text.printable(file), null, otherwise));
    }

    /**
     * The changes to choose from. The caller is asked outside a visit, so that the answer can depend on a file's content.
     *
     * @param last the sandbox that wrote last
     */
    private record Offer(List<Change> changes, Optional<Holder> last) {
        Predicate<Change> among(Predicate<Change> which) {
            return changes.stream().filter(which).collect(Collectors.toSet())::contains;
        }
    }

    private Offer offer(String step) throws IOException {
        return visit(
                step, true, visit -> new Offer(review(visit, compare(visit)).list(), Holder.read(path)));
    }

    private interface Work {
        void on(Visit visit, ChangeSet set) throws IOException;
    }

    private void change(String step, @Nullable Offer offer, Work work) throws IOException {
        visit(step, true, visit -> {
            if (offer != null && !offer.last().equals(Holder.read(path))) {
                throw new SandboxException("a sandbox has run while the changes were being chosen; try again");
            }
            visit.requireTidy();
            files.clear();
            visit.withChangeSet(set -> work.on(visit, set));
            if (visit.folder.keptName().isPresent()) {
                visit.settle();
            }
            return this;
        });
    }

    /** Whether this object has ended the workspace. One that has taken the name since is another. */
    private boolean isApplied() {
        return applied && !closed && Files.notExists(path);
    }

    private void forgetFiles() {
        files.clear();
        filesAt.values().forEach(Map::clear);
    }

    private <T> T visit(String step, boolean alone, Action<T> action) throws IOException {
        if (closed) {
            throw new SandboxException("the changes were closed, and are kept as " + name);
        }
        try (Visit visit = Visit.begin(name, path, log, alone)) {
            if (!visit.manifest.id().equals(id)) {
                throw Visit.gone(name);
            }
            if (!visit.history.isIntact()) {
                forgetFiles();
            }
            try {
                return action.run(visit);
            } catch (ChangeConflictException | RiskyChangeException e) {
                throw e;
            } catch (IOException e) {
                Failures.checkInterrupt();
                throw visit.explain(step, e);
            }
        }
    }
}
