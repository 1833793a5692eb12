package cage.core.cow.impl;

import cage.api.Changes;
import cage.api.Mount;
import cage.api.SandboxException;
import cage.core.cow.store.impl.Census;
import cage.core.cow.store.impl.CensusTaker;
import cage.core.cow.store.impl.Disk;
import cage.core.cow.store.impl.Failures;
import cage.core.cow.store.impl.FileClock;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.LayerFolder;
import cage.core.cow.store.impl.LayerHome;
import cage.core.cow.store.impl.Manifest;
import cage.core.cow.store.impl.RootBase;
import cage.core.cow.store.impl.Stat;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The copy-on-write layers of one sandbox: folders for the init to mount, and after the end its {@link Changes}. */
public final class Layers implements Closeable {
    /** A link to one of these is harmless whichever root the sandbox had. A virtual environment has some. */
    private static final List<Path> PROGRAMS =
            Stream.of("/usr", "/bin", "/sbin", "/lib", "/lib64").map(Path::of).toList();

    private final LayerFolder folder;
    private final List<Layer.Base> bases = new ArrayList<>();
    private final RootBase root;
    private @Nullable ChangeSet changes;
    private boolean closed;

    private Layers(LayerFolder folder, RootBase root) {
        this.folder = folder;
        this.root = root;
    }

    /**
     * Makes an empty layer for each copy-on-write mount and each part of a writable root. First removes the layers that
     * no JVM and no sandbox uses any more, unless they are kept.
     */
    public static Layers create(List<Mount> folders, RootBase root) throws SandboxException {
        List<Path> sources = new ArrayList<>();
        for (Mount mount : folders) {
            sources.add(sourceOf(mount));
        }
        root.parts().forEach(part -> sources.add(part.source()));
        Layers made = null;
        try {
            made = new Layers(LayerFolder.create(LayerHome.choose(sources)), root);
            for (int i = 0; i < folders.size(); i++) {
                Stat stat = Stat.of(sources.get(i));
                made.bases.add(new Layer.Base(sources.get(i), folders.get(i).target(), stat.inode(), stat.mode()));
            }
            for (Layer layer : root.layersAfter(made.bases, made.folder)) {
                layer.create();
            }
            return made;
        } catch (IOException e) {
            SandboxException failure = Failures.of("make a copy-on-write layer", e);
            if (made != null) {
                try {
                    made.close();
                } catch (IOException also) {
                    failure.addSuppressed(also);
                }
            }
            throw failure;
        }
    }

    /** Returns a private folder with the file {@code lock} and, for mount i, {@code i/upper} and {@code i/work}. */
    public Path folder() {
        return folder.path();
    }

    /**
     * Says that the command starts now. What the host changes once this has returned is a conflict.
     *
     * @param name the sandbox's, under which its changes can be kept
     * @param visible the paths of the host that the sandbox sees
     */
    public synchronized void markStart(String name, List<Path> visible, long cowSize) throws SandboxException {
        // If it is closed, the sandbox died while it waited, which the launch finds out next.
        if (closed || !haveChanges()) {
            return;
        }
        try {
            Manifest manifest = describe(visible, cowSize, false);
            changes = new ChangeSet(name, folder, manifest);
            changes.follow();
            FileClock.await(manifest.start(), folder());
        } catch (IOException e) {
            throw Failures.of("make a copy-on-write layer", e);
        }
    }

    /** Returns false if they all lie on the root. */
    public boolean haveChanges() {
        return !bases.isEmpty();
    }

    /** Returns the changes of a command that was started. Closing them closes this. */
    public synchronized Changes changes() {
        return Objects.requireNonNull(changes, "no command was started");
    }

    /** Lets go without removing anything. A later {@link #create} removes the layers once no sandbox uses them. */
    public synchronized void abandon() {
        closed = true;
        if (changes != null) {
            changes.abandon();
        } else {
            folder.abandon();
        }
    }

    @Override
    public synchronized void close() throws IOException {
        if (!closed) {
            closed = true;
            if (changes != null) {
                changes.close();
            } else {
                folder.close();
            }
        }
    }

    /**
     * Makes these layers the beginning of a workspace.
     *
     * @return false if the name is taken
     */
    synchronized boolean keepAsWorkspace(String name, List<Path> visible, long cowSize) throws IOException {
        Manifest manifest = describe(visible, cowSize, true);
        CensusTaker census = new CensusTaker(new Census(manifest, folder()));
        List<Path> made = new ArrayList<>();
        manifest.layersIn(folder).forEach(census::begin);
        for (Layer layer : manifest.allLayersIn(folder)) {
            made.addAll(List.of(layer.upper(), layer.folder()));
        }
        Disk.sync(made);
        FileClock.await(manifest.start(), folder());
        return folder.keepAs(name);
    }

    /** Adds what counts as visible to every sandbox. */
    static List<Path> withPrograms(List<Path> visible) {
        return Stream.concat(PROGRAMS.stream(), visible.stream()).distinct().toList();
    }

    private Manifest describe(List<Path> visible, long cowSize, boolean workspace) throws IOException {
        String id = Long.toHexString(ThreadLocalRandom.current().nextLong());
        Manifest manifest = new Manifest(
                id,
                Manifest.presentBoot(),
                Instant.now(),
                List.copyOf(bases),
                workspace ? root : RootBase.NONE,
                withPrograms(visible),
                cowSize,
                workspace);
        manifest.write(folder());
        return manifest;
    }

    /** Returns the copy-on-write folders as they were found. */
    public List<Layer.Base> bases() {
        return List.copyOf(bases);
    }

    static Path sourceOf(Mount mount) throws SandboxException {
        try {
            Path source = mount.source().orElseThrow().toPath().toRealPath();
            if (!Files.isDirectory(source)) {
                throw new IOException(source + " is not a folder; give the folder that holds it");
            }
            return source;
        } catch (IOException e) {
            throw Failures.of("copy-on-write folder at " + mount.target(), e);
        }
    }
}
