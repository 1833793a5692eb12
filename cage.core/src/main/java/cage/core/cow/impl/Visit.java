package cage.core.cow.impl;

import cage.api.NoSuchSandboxException;
import cage.api.SandboxException;
import cage.api.Text;
import cage.api.Units;
import cage.core.cow.history.impl.CheckpointLog;
import cage.core.cow.history.impl.History;
import cage.core.cow.store.impl.Census;
import cage.core.cow.store.impl.CensusTaker;
import cage.core.cow.store.impl.Failures;
import cage.core.cow.store.impl.Holder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.LayerFolder;
import cage.core.cow.store.impl.Manifest;
import cage.core.cow.store.impl.Windows;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One caller's turn at a workspace. It has the folder to itself if no sandbox runs there, and otherwise the sandbox's
 * {@link Windows}. No sandbox starts during a visit.
 */
final class Visit implements Closeable {
    /** For a sandbox that starts or ends. At its end the kernel writes the disk's pending data out. */
    private static final Duration TRANSITION = Duration.ofSeconds(60);

    /** For one that runs and does not show its windows, as an init does not while it changes its ids. */
    private static final Duration BLINK = Duration.ofSeconds(2);

    /** For other callers, whose apply or first checkpoint can be large. */
    private static final Duration QUEUE = Duration.ofMinutes(10);

    private static final long LONGEST_PAUSE_NANOS = 20_000_000;

    final String name;
    final LayerFolder folder;
    final Manifest manifest;

    /** Those of the copy-on-write folders. */
    final List<Layer> layers;

    /** Those of the root too. */
    private final List<Layer> allLayers;

    final History history;
    final Census census;
    private final Closeable turn;

    private Visit(String name, Closeable turn, LayerFolder folder, CheckpointLog log) throws IOException {
        this.name = name;
        this.turn = turn;
        this.folder = folder;
        manifest = Manifest.read(folder.path());
        allLayers = manifest.allLayersIn(folder);
        layers = allLayers.subList(0, manifest.bases().size());
        // A set that a sandbox is about to continue is no workspace yet.
        census = new Census(manifest.continued(manifest.visible(), manifest.cowSize()), folder.path());
        history = new History(folder, manifest, allLayers, log);
    }

    /**
     * Waits for the turn.
     *
     * @param alone whether to refuse while a sandbox runs
     * @throws NoSuchSandboxException if the workspace has gone
     */
    static Visit begin(String name, Path path, CheckpointLog log, boolean alone) throws IOException {
        long began = System.nanoTime();
        long since = began;
        for (long pause = 100_000; ; pause = Math.min(2 * pause, LONGEST_PAUSE_NANOS)) {
            Failures.checkInterrupt();
            if (Files.notExists(path)) {
                throw gone(name);
            }
            Closeable turn = LayerFolder.tryTurn(path);
            Visit visit = turn == null
                    ? null
                    : enter(name, path, turn, log, alone, Duration.ofNanos(System.nanoTime() - since));
            if (visit != null) {
                return visit;
            }
            if (System.nanoTime() - began > QUEUE.toNanos()) {
                throw new SandboxException("another caller has been at the changes kept as " + name + " for "
                        + Units.formatDuration(QUEUE) + "; see whether a JVM or `cage changes` is stopped");
            }
            since = turn == null ? System.nanoTime() : since;
            LockSupport.parkNanos(pause);
        }
    }

    static NoSuchSandboxException gone(String name) {
        return new NoSuchSandboxException(name, "the changes kept as " + name + " have been applied or discarded");
    }

    /** Returns null, and gives the turn up, if it is to be tried again. */
    private static @Nullable Visit enter(
            String name, Path path, Closeable turn, CheckpointLog log, boolean alone, Duration waited)
            throws IOException {
        LayerFolder folder = null;
        Visit visit = null;
        try {
            folder = LayerFolder.claim(path);
            // An init that is killed loses its lock before its programs have gone.
            boolean held = folder == null || Windows.haveInit(path);
            if (folder == null && !alone) {
                folder = LayerFolder.watch(path);
                held = folder == null;
            }
            if (folder != null && !held) {
                visit = new Visit(name, turn, folder, log);
            } else {
                refuseIfHopeless(name, path, folder == null && Windows.areOpen(path), alone, waited);
            }
            return visit;
        } finally {
            if (visit == null) {
                try (turn) {
                    if (folder != null) {
                        folder.abandon();
                    }
                }
            }
        }
    }

    private static void refuseIfHopeless(String name, Path path, boolean running, boolean alone, Duration waited)
            throws IOException {
        Optional<Holder> holder = Holder.read(path);
        String subject = "the changes kept as " + name;
        if (holder.isEmpty()) {
            // No caller keeps a workspace open. The launch that has just made it is about to let go.
            if (!running && waited.compareTo(TRANSITION) <= 0 && isWorkspaceOrGone(path)) {
                return;
            }
            throw new SandboxException(subject + " are open elsewhere; try again once they are closed");
        }
        String held = subject + " are held by " + holder.get();
        if (running && alone) {
            throw new SandboxException(held + "; wait for its end, or end it with `cage kill "
                    + holder.get().sandbox() + "`");
        }
        if (running && waited.compareTo(BLINK) > 0) {
            throw new SandboxException(held + ", and which this process cannot reach in /proc; ask from its container");
        }
        if (waited.compareTo(TRANSITION) > 0) {
            throw new SandboxException(held + ", and which is still starting or ending; try again");
        }
    }

    private static boolean isWorkspaceOrGone(Path path) throws IOException {
        try {
            return Manifest.read(path).workspace();
        } catch (NoSuchFileException gone) {
            return true;
        }
    }

    boolean isLive() {
        return folder.windows().isPresent();
    }

    /**
     * Finishes what an earlier caller left: an apply of a part, a rollback, and the copies of one.
     *
     * @return the label of a rollback that cannot be finished unasked
     */
    Optional<String> tidy() throws IOException {
        settle();
        Optional<String> overtaken = history.finishRollback();
        if (overtaken.isEmpty() && !isLive()) {
            history.dropCopies();
        }
        return overtaken;
    }

    /** Tidies, and refuses a workspace that is then still between two states. */
    void requireTidy() throws IOException {
        Optional<String> label = tidy();
        if (label.isPresent()) {
            throw new SandboxException("a rollback to " + Text.quoted(label.get())
                    + " was cut short, and the sandbox went on. Roll back again, after a checkpoint if you"
                    + " want to save what it has done since");
        }
    }

    void sweep() {
        new CensusTaker(census).sweep(layers);
    }

    /** The part of tidying that a rollback needs too. It first stores what tells the host's edits from the programs'. */
    void settle() throws IOException {
        sweep();
        for (Layer layer : layers) {
            GitIndex.hold(layer, manifest.start()).ifPresent(GitIndex::storeForLater);
        }
        if (!isLive()) {
            if (EditFile.isIn(folder.path())) {
                withChangeSet(set -> set.settle(census, history));
            }
            Journal.delete(folder.path());
        }
    }

    interface Work {
        void on(ChangeSet set) throws IOException;
    }

    /** Treats the layers as those of a sandbox that has ended. */
    void withChangeSet(Work work) throws IOException {
        ChangeSet set = new ChangeSet(name, folder, manifest, layers);
        try {
            work.on(set);
        } finally {
            set.letGo();
        }
    }

    /** Leaves the layers as the programs had them, for a sandbox that is about to start. */
    void shutLatches() throws IOException {
        for (Layer layer : allLayers) {
            layer.latches().shut();
        }
    }

    /** Words a failure for the user. */
    IOException explain(String step, IOException e) {
        // A ChangeSet has named the set already.
        if (e instanceof SandboxException && String.valueOf(e.getMessage()).contains("kept as " + name)) {
            return e;
        }
        String text = step + " the changes kept as " + name + ": " + Failures.reason(e);
        return new SandboxException(
                Text.printable(folder.windows()
                        .map(windows -> windows.translate(text, allLayers, folder.path()))
                        .orElse(text)),
                e);
    }

    @Override
    public void close() throws IOException {
        try (turn) {
            try {
                if (folder.keptName().isPresent()) {
                    shutLatches();
                }
            } finally {
                folder.close();
            }
        }
    }
}
