package cage.core.cow.impl;

import cage.api.Change;
import cage.api.ChangeConflictException;
import cage.api.Changes;
import cage.api.RiskyChangeException;
import cage.api.SandboxException;
import cage.core.cow.history.impl.History;
import cage.core.cow.store.impl.Baselines;
import cage.core.cow.store.impl.Caretaker;
import cage.core.cow.store.impl.Census;
import cage.core.cow.store.impl.CensusTaker;
import cage.core.cow.store.impl.Disk;
import cage.core.cow.store.impl.Failures;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.LayerFolder;
import cage.core.cow.store.impl.Manifest;
import cage.core.cow.store.impl.StoreRoom;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The changes in one {@link LayerFolder}, from a sandbox that has ended or from the store. */
final class ChangeSet implements Changes {
    private static final Logger LOG = LoggerFactory.getLogger(ChangeSet.class);

    private interface Action<T> {
        T run() throws IOException;
    }

    /** What a comparison or the stored list gives. */
    private record Listed(List<Edit> edits, Applier application) {}

    private final String name;
    private final LayerFolder folder;
    private final Manifest manifest;
    private final List<Layer> layers;
    private final Census census;
    private final Journal journal;
    private final Caretaker.Charge charge;
    private final Deque<GitIndex> indexes = new ArrayDeque<>();
    private Predicate<Change> trusted = change -> false;
    private @Nullable Listed listed;
    private @Nullable Review review;
    private boolean followed;
    private boolean closed;

    /** Takes over the folder. The name is the one to keep it under. */
    ChangeSet(String name, LayerFolder folder, Manifest manifest) throws IOException {
        this(name, folder, manifest, manifest.layersIn(folder));
    }

    ChangeSet(String name, LayerFolder folder, Manifest manifest, List<Layer> layers) throws IOException {
        this.name = name;
        this.folder = folder;
        this.manifest = manifest;
        this.layers = layers;
        census = new Census(manifest, folder.path());
        journal = new Journal(folder);
        journal.load(layers);
        charge = Caretaker.lookAfter(this, folder::close);
    }

    /** Says that the command is about to start. */
    synchronized void follow() throws IOException {
        followed = true;
        CensusTaker taker = new CensusTaker(census);
        for (Layer layer : layers) {
            taker.begin(layer);
            taker.follow(layer, charge);
            GitIndex.hold(layer, manifest.start()).ifPresent(indexes::add);
        }
    }

    /** Makes these changes part of a workspace again: see {@link Settlement}. */
    synchronized void settle(Census stored, History history) throws IOException {
        Applier application = listed().application();
        application.tidy();
        new Settlement(folder, manifest, journal, stored).of(listed().edits(), history);
    }

    /** Lets go without removing anything. */
    synchronized void abandon() {
        letGo();
        folder.abandon();
    }

    @Override
    public List<Change> list() throws IOException {
        return attempt("list the changes", () -> review().list());
    }

    @Override
    public synchronized InputStream open(String path) throws IOException {
        return attempt("list the changes", this::review).open(path);
    }

    @Override
    public Set<Change> conflicts() throws IOException {
        return attempt(
                "list the changes", () -> review().of(listed().application().conflicts()));
    }

    @Override
    public void apply() throws IOException {
        apply(change -> true);
    }

    @Override
    public void apply(Predicate<Change> which) throws IOException {
        apply(which, Steps.UNTIL_INTERRUPTED);
    }

    void apply(Predicate<Change> which, Steps steps) throws IOException {
        attempt("apply the changes", () -> {
            if (isSettled()) {
                return this;
            }
            store(steps);
            Applier application = listed().application();
            application.tidy();
            Review reviewed = review();
            List<Edit> chosen = Selection.toApply(application.waiting(), edit -> which.test(reviewed.of(edit)));
            reviewed.refuseRisks(chosen, trusted);
            application.apply(chosen, steps);
            steps.next();
            return leaveStoreIfDone();
        });
    }

    @Override
    public synchronized Changes trust(Predicate<Change> which) {
        trusted = trusted.or(which);
        return this;
    }

    @Override
    public String keep() throws IOException {
        return attempt("store the changes", () -> {
            if (folder.keptName().isEmpty()) {
                dropRoot();
                StoreRoom.require(folder.path(), StoreRoom.sizeOf(folder.path()));
            }
            return store(Steps.UNTIL_INTERRUPTED);
        });
    }

    @Override
    public void checkpoint(String label) throws IOException {
        throw noWorkspace();
    }

    @Override
    public void rollback(String label) throws IOException {
        throw noWorkspace();
    }

    @Override
    public List<Change> since(String label) throws IOException {
        throw noWorkspace();
    }

    @Override
    public InputStream openAt(String label, String path) throws IOException {
        throw noWorkspace();
    }

    @Override
    public void discard(Predicate<Change> which) throws IOException {
        attempt("discard the changes", () -> {
            boolean kept = folder.keptName().isPresent();
            if (kept) {
                store(Steps.UNTIL_INTERRUPTED);
            }
            Applier application = listed().application();
            application.tidy();
            Review reviewed = review();
            for (Edit edit : Selection.toDiscard(application.waiting(), edit -> which.test(reviewed.of(edit)))) {
                journal.markDone(edit);
                reviewed.drop(edit);
            }
            if (kept) {
                journal.save();
            }
            return leaveStoreIfDone();
        });
    }

    @Override
    public synchronized void discard() throws IOException {
        if (closed && folder.keptName().isEmpty()) {
            return;
        }
        try (this) {
            giveUp();
        }
    }

    /** Takes the set out of the store, and what an apply needed off the host. */
    void giveUp() throws IOException {
        attempt("discard the changes", () -> {
            folder.stopKeeping();
            if (EditFile.isIn(folder.path()) || journal.isStored()) {
                new Applier(manifest.id(), layers, editsIfReadable(), journal).giveUp();
            }
            return this;
        });
    }

    @Override
    public synchronized void close() throws IOException {
        if (closed) {
            return;
        }
        finishStoring();
        letGo();
        try {
            folder.close();
        } catch (IOException e) {
            throw Failures.of("discard the changes", e);
        }
    }

    private SandboxException noWorkspace() {
        return new SandboxException("the changes of " + name
                + " are no workspace, and so have no checkpoints; start the sandbox with keep-changes");
    }

    /** Lets go of all but the folder. */
    synchronized void letGo() {
        closed = true;
        charge.release();
        while (!indexes.isEmpty()) {
            indexes.pop().close();
        }
    }

    private synchronized <T> T attempt(String step, Action<T> action) throws IOException {
        if (closed) {
            throw new SandboxException(folder.keptName()
                    .map(kept -> "the changes were closed, and are kept as " + kept)
                    .orElse("the changes were discarded"));
        }
        try {
            return action.run();
        } catch (ChangeConflictException | RiskyChangeException e) {
            throw e;
        } catch (IOException e) {
            Failures.checkInterrupt();
            throw Failures.of(
                    step + folder.keptName().map(kept -> " kept as " + kept).orElse(""), e);
        }
    }

    /** Whether nothing is left to apply, and nothing is kept. */
    private boolean isSettled() {
        return listed != null
                && folder.keptName().isEmpty()
                && listed.application().waiting().isEmpty();
    }

    /** The rename comes first, since it needs neither time nor room. Without its list, a set is compared again. */
    private String store(Steps steps) throws IOException {
        Optional<String> known = folder.keptName();
        String kept = known.isPresent() ? known.get() : folder.keep(name);
        if (!EditFile.isIn(folder.path())) {
            steps.next();
            List<Edit> edits = listed().edits();
            Set<Path> content = new HashSet<>(List.of(folder.path().resolve(Manifest.FILE)));
            for (Edit edit : edits.stream().filter(Edit::creates).toList()) {
                Path path = edit.isLink() ? HostFolder.parentOf(edit.inLayer()) : edit.inLayer();
                while (!path.equals(folder.path()) && content.add(path)) {
                    path = HostFolder.parentOf(path);
                }
            }
            Disk.sync(content);
            while (!indexes.isEmpty()) {
                try (GitIndex index = indexes.pop()) {
                    index.store();
                }
            }
            steps.next();
            EditFile.write(folder.path(), edits);
            if (journal.hasAnyDone()) {
                journal.save();
            }
        }
        dropRoot();
        return kept;
    }

    /** Only a workspace keeps the layers of its root. */
    private void dropRoot() throws IOException {
        if (!manifest.workspace()) {
            folder.dropLayers(layers.size());
        }
    }

    /** After an interrupt or a full disk. What the census knows is lost unless the list is written. */
    private void finishStoring() {
        boolean interrupted = Thread.interrupted();
        try {
            if (folder.keptName().isPresent()) {
                store(() -> {});
            }
        } catch (IOException e) {
            LOG.debug("{} is kept without its list", folder.path(), e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** A workspace has its checkpoints still. */
    private ChangeSet leaveStoreIfDone() throws IOException {
        if (!manifest.workspace() && listed().application().waiting().isEmpty()) {
            folder.stopKeeping();
        }
        return this;
    }

    private Listed listed() throws IOException {
        if (listed == null) {
            List<Edit> edits = EditFile.isIn(folder.path()) ? EditFile.read(folder.path(), layers) : compare();
            charge.stopWatching();
            Applier application = new Applier(manifest.id(), layers, edits, journal);
            application.reconcile();
            listed = new Listed(edits, application);
        }
        return listed;
    }

    /**
     * The list is written once the layers are on disk. Without it, a restart may have left files empty or missing, and
     * applying the removals beside them would lose the only copies.
     */
    private List<Edit> compare() throws IOException {
        if (!followed && !manifest.workspace() && (journal.isStored() || !manifest.isOfThisBoot())) {
            throw new SandboxException(
                    "their list is missing, so their files may be incomplete. Save what you need from "
                            + layers.get(0).upper() + ", and discard them");
        }
        return Comparison.of(layers, manifest.start(), census, new Baselines(folder.path()));
    }

    private List<Edit> editsIfReadable() throws IOException {
        try {
            return listed().edits();
        } catch (SandboxException damaged) {
            return List.of();
        }
    }

    private Review review() throws IOException {
        if (review == null) {
            review = new Review(listed().application().waiting(), manifest);
        }
        return review;
    }
}
