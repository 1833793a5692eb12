package cage.core.cow.impl;

import cage.core.cow.history.impl.History;
import cage.core.cow.store.impl.Baselines;
import cage.core.cow.store.impl.Census;
import cage.core.cow.store.impl.Disk;
import cage.core.cow.store.impl.Folders;
import cage.core.cow.store.impl.LayerFolder;
import cage.core.cow.store.impl.Manifest;
import cage.core.cow.store.impl.Stat;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Lets a workspace go on after a part of its changes was applied or discarded. Those leave the layers, so that the host's
 * files show again, and {@link Baselines} keep what the apply did from counting as the host's edits. It can be repeated
 * from wherever it stopped, until the list and the journal are gone.
 */
record Settlement(LayerFolder folder, Manifest manifest, Journal journal, Census census) {
    void of(List<Edit> edits, History history) throws IOException {
        if (journal.isStored()) {
            noteBaselines(edits);
            revise(edits, history.revise());
        }
        // Without the journal, the list would bring back what was discarded.
        EditFile.delete(folder.path());
        Disk.force(folder.path());
        Journal.delete(folder.path());
    }

    private void noteBaselines(List<Edit> edits) throws IOException {
        Baselines baselines = Baselines.read(folder.path());
        HostState host = new HostState(journal);
        int umask = Applier.umask();
        for (Edit edit : edits) {
            Stat now = host.find(edit);
            boolean atStake =
                    now == null ? host.hasFolder(edit.layer(), edit.parent()) : now.changedAfter(manifest.start());
            boolean done = journal.isDone(edit);
            if (atStake && (done ? wasApplied(edit, host, umask) : !edit.conflict() && host.isAsCompared(edit))) {
                baselines.put(edit.layer(), edit.path(), now);
                if (done && edit.isFolder() && edit.creates()) {
                    census.countNew(edit.layer(), edit.path());
                }
            }
            if (done) {
                GitIndex.settle(edit);
            }
        }
        baselines.write(folder.path());
    }

    /** An earlier attempt may have noted it, and taken its file out of the layer. */
    private static boolean wasApplied(Edit edit, HostState host, int umask) throws IOException {
        return (!edit.creates() || Folders.findBeneath(edit.layer().upper(), edit.path()) != null)
                && host.hasResultOf(edit, umask);
    }

    private void revise(List<Edit> edits, History.Revision revision) throws IOException {
        Set<String> staying = new HashSet<>();
        for (Edit edit : edits) {
            if (journal.isDone(edit)) {
                staying.add(edit.name());
            } else if (edit.after() == null && staying.contains(edit.parentName())) {
                revision.keepRemoved(edit.layer(), edit.path());
            }
        }
        for (int i = edits.size() - 1; i >= 0; i--) {
            if (journal.isDone(edits.get(i))) {
                revision.drop(edits.get(i).layer(), edits.get(i).path());
            }
        }
        revision.commit();
    }
}
