package cage.core.cow.impl;

import cage.api.ChangeStore;
import cage.api.Changes;
import cage.api.NoSuchSandboxException;
import cage.api.SandboxException;
import cage.core.cow.store.impl.Failures;
import cage.core.cow.store.impl.Holder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.LayerFolder;
import cage.core.cow.store.impl.Manifest;
import cage.core.cow.store.impl.Stat;
import cage.core.cow.store.impl.StoreRoom;
import cage.core.cow.store.impl.Windows;
import cage.core.wire.impl.Names;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.osgi.service.component.annotations.Component;

/** The store of kept changes. It holds no state, so any number of instances and JVMs can share it. */
@Component(name = "cage.changes")
public final class KeptChanges implements ChangeStore {
    private record Kept(String name, Path folder, List<Path> folders, Instant started, Optional<String> holder)
            implements Entry {
        /** It can take a walk, which most callers have no need of. */
        @Override
        public long size() {
            try {
                return StoreRoom.sizeOf(folder);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Creates the service, which reads the system properties at each call. */
    public KeptChanges() {}

    @Override
    public List<Entry> list() throws IOException {
        List<Entry> entries = new ArrayList<>();
        for (Map.Entry<String, Path> kept : LayerFolder.allKept().entrySet()) {
            describe(kept.getKey(), kept.getValue()).ifPresent(entries::add);
        }
        return List.copyOf(entries);
    }

    @Override
    public Changes open(String name) throws IOException {
        Path path = LayerFolder.allKept().get(Names.check(name));
        if (path == null) {
            throw none(name);
        }
        LayerFolder folder = null;
        try {
            Manifest manifest = Manifest.read(path);
            folder = manifest.workspace() ? null : LayerFolder.claim(path);
            // A sandbox may have continued it meanwhile.
            manifest = Manifest.read(path);
            if (folder != null && !manifest.workspace()) {
                Changes changes = new ChangeSet(name, folder, manifest);
                folder = null;
                return changes;
            }
            if (manifest.workspace()) {
                return new WorkspaceChanges(name, path, manifest);
            }
        } catch (IOException e) {
            throw Files.notExists(path) ? none(name) : Failures.of("open the changes kept as " + name, e);
        } finally {
            if (folder != null) {
                folder.abandon();
            }
        }
        throw new SandboxException(
                "the changes kept as " + name + " are open elsewhere; try again once they are closed");
    }

    private static NoSuchSandboxException none(String name) {
        return new NoSuchSandboxException(name, "no changes are kept as " + name);
    }

    /** Empty if it has gone meanwhile. */
    private static Optional<Entry> describe(String name, Path folder) throws IOException {
        try {
            Manifest manifest = Manifest.read(folder);
            List<Path> sources =
                    manifest.bases().stream().map(Layer.Base::source).toList();
            boolean running = Windows.areOpen(folder) && Windows.haveInit(folder);
            Optional<String> holder = running ? Holder.read(folder).map(Holder::sandbox) : Optional.empty();
            return Optional.of(new Kept(name, folder, sources, manifest.start(), holder));
        } catch (SandboxException | NoSuchFileException unreadable) {
            Stat stat = Stat.find(folder);
            return stat == null
                    ? Optional.empty()
                    : Optional.of(new Kept(name, folder, List.of(), stat.modified(), Optional.empty()));
        }
    }
}
