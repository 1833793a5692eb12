package cage.core.cow.impl;

import cage.core.cow.history.impl.History;
import cage.core.cow.history.impl.Revision;
import cage.core.cow.store.impl.Baselines;
import cage.core.cow.store.impl.Census;
import cage.core.cow.store.impl.Disk;
import cage.core.cow.store.impl.Folders;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.LayerFolder;
import cage.core.cow.store.impl.Manifest;
import cage.core.cow.store.impl.Stat;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Lets a workspace go on after a part of its changes was applied or discarded. Those leave the layers, so that the host's
 * files show again, and {@link Baselines} keep what the apply did from counting as the host's edits. It can be repeated
 * from wherever it stopped, until the list and the journal are gone.
 */
record Settlement(LayerFolder folder, Manifest manifest, Journal journal, Census census) {
    void of(List<Edit> edits, History history) throws IOException {
        if (journal.isStored()) {
            noteBaselines(edits, history.pages());
            revise(edits, history.revise());
        }
        // Without the journal, the list would bring back what was discarded.
        EditFile.delete(folder.path());
        Disk.force(folder.path());
        Journal.delete(folder.path());
    }

    private void noteBaselines(List<Edit> edits, int pages) throws IOException {
        Baselines baselines = new Baselines(folder.path());
        HostState host = new HostState(journal);
        int umask = Applier.umask();
        Map<Path, Edit> byParent = new HashMap<>();
        for (Edit edit : edits) {
            Stat now = host.find(edit);
            boolean atStake =
                    now == null ? host.hasFolder(edit.layer(), edit.parent()) : now.changedAfter(manifest.start());
            if (!journal.isDone(edit)) {
                if (atStake && !edit.conflict() && host.isAsCompared(edit)) {
                    baselines.renew(edit.layer(), edit.path(), now);
                }
            } else if (atStake && wasApplied(edit, host, umask)) {
                baselines.renew(edit.layer(), edit.path(), now);
                byParent.put(HostFolder.parentOf(edit.onHost()), edit);
                if (edit.isFolder()) {
                    census.applied(edit.layer(), edit.path(), edit.creates());
                }
                GitIndex.settle(edit, !baselines.isRevocable(edit.layer(), edit.path()));
            } else {
                // A folder stays a conflict, since what else is in it may be another's than the programs saw.
                if (atStake && (now == null || !now.isFolder() || edit.path().equals(HostFolder.TOP))) {
                    baselines.accept(edit.layer(), edit.path(), now, pages);
                }
                GitIndex.settle(edit, false);
            }
        }
        for (Edit edit : byParent.values()) {
            renewParent(edit, baselines);
        }
        baselines.write();
    }

    /** The apply has set its times. What the host did in it shows in its entries. */
    private void renewParent(Edit edit, Baselines baselines) throws IOException {
        Layer layer = edit.layer();
        Stat now = Folders.findBeneath(layer.source(), edit.parent());
        if (now != null
                && !edit.parent().equals(HostFolder.TOP)
                && census.folderAt(layer, edit.parent())
                        .filter(then -> then.mode() == now.mode())
                        .isPresent()
                && !census.isSeparate(layer, edit.parent(), true)
                && !census.isReplaced(layer, edit.parent(), now)) {
            baselines.renew(layer, edit.parent(), now);
        }
    }

    /** An earlier attempt may have noted it, and taken its file out of the layer. */
    private static boolean wasApplied(Edit edit, HostState host, int umask) throws IOException {
        return (!edit.creates() || Folders.findBeneath(edit.layer().upper(), edit.path()) != null)
                && host.hasResultOf(edit, umask);
    }

    private void revise(List<Edit> edits, Revision revision) throws IOException {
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
