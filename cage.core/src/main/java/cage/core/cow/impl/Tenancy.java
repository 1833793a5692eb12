package cage.core.cow.impl;

import cage.api.Changes;
import cage.api.Mount;
import cage.api.NoSuchSandboxException;
import cage.api.SandboxException;
import cage.core.cow.history.impl.CheckpointLog;
import cage.core.cow.store.impl.Failures;
import cage.core.cow.store.impl.Folders;
import cage.core.cow.store.impl.Holder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.LayerFolder;
import cage.core.cow.store.impl.Manifest;
import cage.core.cow.store.impl.RootBase;
import cage.core.cow.store.impl.Stat;
import cage.core.cow.store.impl.StoreRoom;
import cage.core.cow.store.impl.Windows;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One sandbox's hold on a workspace. This JVM locks it until the init has, and is its {@link Follower} for as long as it
 * follows the sandbox.
 */
public final class Tenancy implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Tenancy.class);

    /**
     * What a sandbox asks for.
     *
     * @param visible the paths of the host that it sees
     */
    public record Terms(
            String workspace,
            String sandbox,
            boolean tied,
            List<Mount> folders,
            RootBase root,
            List<Path> visible,
            long cowSize) {}

    private final Terms terms;
    private final LayerFolder folder;
    private final Manifest manifest;
    private final Holder holder;
    private final Follower follower;

    /** Whether this launch made the workspace, and has run nothing in it yet. */
    private boolean unused;

    private Tenancy(Terms terms, LayerFolder folder, Manifest manifest, Holder holder, boolean made)
            throws IOException {
        this.holder = holder;
        this.terms = terms;
        this.folder = folder;
        this.manifest = manifest;
        unused = made;
        follower = new Follower(folder.path(), manifest, folder::abandon);
    }

    /** Takes the workspace, which is made if there is none. */
    public static Tenancy begin(Terms terms) throws SandboxException {
        try {
            for (boolean made = false; ; ) {
                Path path = LayerFolder.allKept().get(terms.workspace());
                if (path == null) {
                    made = create(terms);
                    continue;
                }
                try (Visit visit = Visit.begin(terms.workspace(), path, new CheckpointLog(path), true)) {
                    requireSameFolders(visit.manifest, terms);
                    visit.manifest.root().requireSame(terms.root());
                    if (visit.manifest.root().equals(terms.root())) {
                        return take(visit, terms, made && Holder.read(path).isEmpty());
                    }
                    visit.manifest.with(terms.root()).write(path);
                } catch (NoSuchSandboxException discardedMeanwhile) {
                    made = false;
                }
            }
        } catch (IOException e) {
            throw Failures.of("keep-changes " + terms.workspace(), e);
        }
    }

    private static boolean create(Terms terms) throws IOException {
        try (Layers layers = Layers.create(terms.folders(), terms.root())) {
            StoreRoom.require(layers.folder(), 1);
            return layers.keepAsWorkspace(terms.workspace(), terms.visible(), terms.cowSize());
        }
    }

    private static Tenancy take(Visit visit, Terms terms, boolean made) throws IOException {
        Path path = visit.folder.path();
        if (!visit.manifest.workspace()) {
            visit.withChangeSet(ChangeSet::keep); // which refuses a set that may be incomplete
        }
        Manifest manifest = visit.manifest.continued(Layers.withPrograms(terms.visible()), terms.cowSize());
        visit.requireTidy();
        if (!made) {
            StoreRoom.require(path, StoreRoom.sizeOf(path));
        }
        if (!manifest.equals(visit.manifest)) {
            manifest.write(path);
        }
        visit.shutLatches();
        Windows.clear(path);
        Holder holder = new Holder(terms.sandbox(), ProcessHandle.current().pid(), Instant.now(), terms.tied());
        holder.write(path);

        visit.folder.abandon();
        LayerFolder shared = LayerFolder.share(path);
        if (shared == null) {
            throw new SandboxException("the changes are open elsewhere; try again once they are closed");
        }
        try {
            return new Tenancy(terms, shared, manifest, holder, made);
        } catch (IOException e) {
            shared.abandon();
            throw e;
        }
    }

    private static void requireSameFolders(Manifest manifest, Terms terms) throws IOException {
        List<String> asked = new ArrayList<>();
        for (Mount mount : terms.folders()) {
            asked.add(Layers.sourceOf(mount) + ":" + mount.target());
        }
        List<String> kept = manifest.bases().stream()
                .map(base -> base.source() + ":" + base.target())
                .toList();
        if (!kept.equals(asked)) {
            throw new SandboxException("these are changes to " + listOf(kept) + ", not to " + listOf(asked)
                    + "; give the same folders at the same targets, or another name");
        }
        for (Layer.Base base : manifest.bases()) {
            if (Stat.of(base.source()).inode() != base.inode()) {
                throw new SandboxException("the host has put another folder in the place of " + base.source()
                        + "; move the old one back, discard the changes, or give another name");
            }
        }
    }

    private static String listOf(List<String> folders) {
        return folders.isEmpty() ? "no folder" : String.join(" and ", folders);
    }

    /** Returns a folder as {@link Layers#folder} describes it. */
    public List<Layer.Base> bases() {
        return manifest.bases();
    }

    public Path folder() {
        return folder.path();
    }

    /** Says that the command is executing, and so that the init holds the lock. */
    public synchronized void commandStarted() {
        unused = false;
        folder.abandon();
    }

    /** Returns a new view of the workspace. */
    public Changes changes() {
        return new WorkspaceChanges(terms.workspace(), folder(), manifest);
    }

    /** Lets go of a sandbox that may run on. */
    public synchronized void abandon() {
        unused = false;
        try {
            if (holder.tied() && Holder.read(folder()).equals(Optional.of(holder))) {
                holder.untied().write(folder());
            }
        } catch (IOException e) {
            LOG.debug("cannot note that the sandbox of {} runs on", folder(), e);
        }
        close();
    }

    /** A launch that failed leaves no new workspace. */
    @Override
    public synchronized void close() {
        follower.close();
        folder.abandon();
        if (unused) {
            unused = false;
            discardIfUntouched();
        }
    }

    private void discardIfUntouched() {
        boolean interrupted = Thread.interrupted();
        try (Visit visit = Visit.begin(terms.workspace(), folder(), new CheckpointLog(folder()), true)) {
            List<Path> written = new ArrayList<>();
            for (Layer layer : visit.layers) {
                Folders.eachChild(layer.upper(), written::add);
            }
            // The root's layers have mount points at least, so they count only if another sandbox has had them.
            boolean rootUsed =
                    !manifest.root().parts().isEmpty() && !Holder.read(folder()).equals(Optional.of(holder));
            if (written.isEmpty() && !rootUsed && visit.history.labels().isEmpty()) {
                visit.folder.stopKeeping();
            }
        } catch (IOException e) {
            LOG.debug("{} stays", folder(), e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
