package cage.core.cow.impl;

import cage.api.ChangeStore;
import cage.api.Changes;
import cage.api.NoSuchSandboxException;
import cage.api.SandboxException;
import cage.core.cow.store.impl.Failures;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.LayerFolder;
import cage.core.cow.store.impl.Manifest;
import cage.core.cow.store.impl.Stat;
import cage.core.wire.impl.Names;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.osgi.service.component.annotations.Component;

/** The store of kept changes. It holds no state, so any number of instances and JVMs can share it. */
@Component(name = "cage.changes")
public final class KeptChanges implements ChangeStore {
    private record Kept(String name, List<Path> folders, long size, Instant started) implements Entry {}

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
        LayerFolder folder = path == null ? null : LayerFolder.claim(path);
        if (folder == null) {
            throw path == null || Files.notExists(path)
                    ? new NoSuchSandboxException(name, "no changes are kept as " + name)
                    : new SandboxException(
                            "the changes kept as " + name + " are open elsewhere; try again once they are closed");
        }
        try {
            return new ChangeSet(name, folder, Manifest.read(folder.path()));
        } catch (IOException e) {
            folder.abandon();
            throw Failures.of("open the changes kept as " + name, e);
        }
    }

    /** Empty if it has gone meanwhile. */
    private static Optional<Entry> describe(String name, Path folder) throws IOException {
        try {
            Manifest manifest = Manifest.read(folder);
            List<Path> sources =
                    manifest.bases().stream().map(Layer.Base::source).toList();
            return Optional.of(new Kept(name, sources, sizeOf(folder), manifest.start()));
        } catch (SandboxException | NoSuchFileException unreadable) {
            Stat stat = Stat.find(folder);
            return stat == null
                    ? Optional.empty()
                    : Optional.of(new Kept(name, List.of(), sizeOf(folder), stat.modified()));
        }
    }

    /** Counts a file with several names once, and leaves out what it cannot reach. */
    private static long sizeOf(Path folder) throws IOException {
        Map<Object, Long> sizes = new HashMap<>();
        Files.walkFileTree(folder, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                sizes.put(attributes.fileKey(), attributes.size());
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException e) {
                return FileVisitResult.CONTINUE;
            }
        });
        return sizes.values().stream().mapToLong(Long::longValue).sum();
    }
}
