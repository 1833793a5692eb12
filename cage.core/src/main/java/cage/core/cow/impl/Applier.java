package cage.core.cow.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.api.SandboxException;
import cage.core.cow.store.impl.Disk;
import cage.core.cow.store.impl.Failures;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.Stat;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Applies edits to the host, so that it can stop anywhere and be finished by another JVM.
 *
 * <ol>
 *   <li>It checks for conflicts, builds all that is new in a {@link Staging}, syncs that and checks again.
 *   <li>It notes in the {@link Journal} that the edits are in flight.
 *   <li>It adds, replaces and removes, in the order of a {@link Batch}. Each of the three is synced before the next.
 *   <li>It notes that they are done, removes the staging and gives folders their permissions.
 * </ol>
 */
final class Applier {
    private final String id;
    private final List<Layer> layers;
    private final List<Edit> edits;
    private final Journal journal;

    Applier(String id, List<Layer> layers, List<Edit> edits, Journal journal) {
        this.id = id;
        this.layers = layers;
        this.edits = edits;
        this.journal = journal;
    }

    /** Returns the edits that are neither applied nor discarded. */
    List<Edit> waiting() {
        return edits.stream().filter(edit -> !journal.isDone(edit)).toList();
    }

    /** Returns the waiting edits that an apply would refuse. It writes nothing. */
    List<Edit> conflicts() throws IOException {
        List<Edit> waiting = waiting();
        Conflicts conflicts = new Conflicts(withoutFalseConflicts(waiting, umask(), edit -> {}), journal);
        return waiting.stream().filter(conflicts::contains).toList();
    }

    /** Works out which of the edits in flight have happened. It writes nothing. */
    void reconcile() throws IOException {
        Batch batch = inFlight();
        HostState host = new HostState(journal);
        for (Edit edit : batch.edits()) {
            if (edit.creates() && Staging.hasLeft(batch.carrierOf(edit))) {
                journal.markDone(edit);
            } else if (edit.removes() && host.isOfSameSource(edit) && host.find(edit) == null) {
                journal.markCleared(edit);
                if (edit.after() == null) {
                    journal.markDone(edit);
                }
            }
        }
    }

    /** Records how far an apply got, and takes what it needed off the host. */
    void tidy() throws IOException {
        if (journal.hasAnyInFlight()) {
            reconcile();
            syncFolders(inFlight().edits());
            journal.land();
        }
        removeStaging();
        new Loans(journal, () -> {}).end();
    }

    /** Takes what an apply needed off the host, for changes that are being discarded. It needs no room on the disk. */
    void giveUp() throws IOException {
        removeStaging();
        new Loans(journal, () -> {}).takeBack();
    }

    /** Applies edits that are waiting, given in the order of the list. */
    void apply(List<Edit> chosen, Steps steps) throws IOException {
        int umask = umask();
        Batch batch = new Batch(withoutFalseConflicts(chosen, umask, journal::markDone));
        new Conflicts(batch.edits(), journal).refuse();
        try (Attempt attempt = new Attempt(batch, umask, steps)) {
            attempt.stage();
            new Conflicts(batch.edits(), journal).refuse(); // again, because copying takes time
            attempt.commit();
            attempt.finish();
        } catch (IOException e) {
            try {
                tidy();
            } catch (IOException also) {
                e.addSuppressed(also);
            }
            throw e;
        }
    }

    /**
     * The host may have made the same change, or have got it from an apply whose staging someone removed. And either side
     * may have only refreshed git's index.
     */
    private List<Edit> withoutFalseConflicts(List<Edit> chosen, int umask, Consumer<Edit> needless) throws IOException {
        HostState host = new HostState(journal);
        List<Edit> left = new ArrayList<>();
        for (Edit edit : chosen) {
            Failures.checkInterrupt();
            if (!host.isOfSameSource(edit) || (!edit.conflict() && host.isAsCompared(edit))) {
                left.add(edit);
                continue;
            }
            Stat now = host.find(edit);
            if (host.hasResultOf(edit, umask) || (edit.isFile() && GitIndex.isOnlyRefreshed(edit, edit.inLayer()))) {
                needless.accept(edit);
            } else if (now != null
                    && edit.before() != null
                    && !edit.wasFolder()
                    && GitIndex.isOnlyRefreshed(edit, edit.onHost())) {
                left.add(edit.comparedWith(now));
            } else {
                left.add(edit);
            }
        }
        return left;
    }

    private void removeStaging() throws IOException {
        for (Layer layer : layers) {
            Staging.removeNursery(layer, id, edits);
            Layer.removeStaging(layer.folder());
        }
    }

    private Batch inFlight() {
        return new Batch(edits.stream().filter(journal::isInFlight).toList());
    }

    /** Syncs the host's folders that hold the edits. */
    private static void syncFolders(List<Edit> changed) throws IOException {
        Disk.sync(changed.stream()
                .map(edit -> edit.layer().source().resolve(edit.parent()).resolve(HostFolder.HERE))
                .distinct()
                .filter(Files::isReadable)
                .toList());
    }

    static int umask() throws IOException {
        String label = "Umask:";
        return Files.readAllLines(Path.of("/proc/self/status"), ISO_8859_1).stream()
                .filter(line -> line.startsWith(label))
                .map(line -> Integer.parseInt(line.substring(label.length()).strip(), 8))
                .findFirst()
                .orElseThrow(() -> new SandboxException("/proc/self/status does not show the umask"));
    }

    /** One pass over a batch. */
    private final class Attempt implements Closeable {
        private final Batch batch;
        private final int umask;
        private final Steps steps;
        private final Loans loans;
        private final Map<Layer, HostFolder> hosts = new HashMap<>();

        Attempt(Batch batch, int umask, Steps steps) {
            this.batch = batch;
            this.umask = umask;
            this.steps = steps;
            loans = new Loans(journal, steps);
        }

        void stage() throws IOException {
            for (Layer layer : layers) {
                List<Edit> own = batch.edits().stream()
                        .filter(edit -> edit.layer().equals(layer) && (edit.creates() || edit.removes()))
                        .toList();
                if (!own.isEmpty()) {
                    stage(layer, own);
                }
            }
        }

        void commit() throws IOException {
            steps.next();
            batch.edits().forEach(journal::markInFlight);
            journal.save();
            for (List<Edit> renames : List.of(batch.additions(), batch.replacements())) {
                for (Edit edit : renames) {
                    put(edit);
                }
                steps.next();
                syncFolders(renames);
            }
            List<Edit> removals = batch.removals();
            for (Edit edit : removals) {
                remove(edit);
            }
            steps.next();
            syncFolders(removals);
            batch.edits().stream()
                    .filter(edit -> edit.creates() || edit.removes())
                    .forEach(journal::markDone);
            journal.land();
        }

        void finish() throws IOException {
            for (Layer layer : layers) {
                steps.next();
                Layer.removeStaging(layer.folder());
            }
            loans.end();
            for (Edit edit : batch.modes()) {
                steps.next();
                host(edit.layer()).chmod(edit.path(), edit.permissions(umask));
                journal.markDone(edit);
                journal.save();
            }
        }

        @Override
        public void close() throws IOException {
            for (HostFolder host : hosts.values()) {
                host.close();
            }
        }

        private void stage(Layer layer, List<Edit> own) throws IOException {
            HostState state = new HostState(journal);
            List<Edit> created = own.stream().filter(Edit::creates).toList();
            Set<Path> written = new HashSet<>();
            for (Edit edit : own) {
                if (state.hasFolder(layer, edit.parent())) {
                    written.add(edit.parent());
                }
            }
            if (!created.isEmpty() && !Staging.fitsBeside(layer)) {
                written.add(HostFolder.TOP);
            }
            loans.open(layer, written, host(layer));
            if (created.isEmpty()) {
                return;
            }
            Staging staging = new Staging(layer, id, umask, steps);
            // Edited files come first, so that a new hard link to one shares its attributes.
            for (Edit edit : created.stream()
                    .sorted(Comparator.comparing(edit -> edit.before() == null))
                    .toList()) {
                Path staged = staging.add(edit, host(layer));
                if (edit.isFolder()) {
                    int permissions = Objects.requireNonNull(edit.after()).permissions();
                    loans.note(layer, edit.path(), Stat.of(staged).inode(), permissions);
                }
            }
            staging.sync();
        }

        private void put(Edit edit) throws IOException {
            for (Edit obstacle : batch.obstaclesOf(edit)) {
                if (!journal.isCleared(obstacle)) {
                    remove(obstacle);
                }
            }
            steps.next();
            Conflicts.refuseLate(edit, journal);
            host(edit.layer()).put(Staging.placeOf(edit), edit.path());
        }

        private void remove(Edit edit) throws IOException {
            steps.next();
            Conflicts.refuseLate(edit, journal);
            host(edit.layer()).remove(edit.path(), edit.wasFolder());
            if (edit.creates()) {
                journal.markCleared(edit);
            }
        }

        private HostFolder host(Layer layer) throws IOException {
            HostFolder host = hosts.get(layer);
            if (host == null) {
                host = new HostFolder(layer.source());
                hosts.put(layer, host);
            }
            return host;
        }
    }
}
