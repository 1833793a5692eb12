package cage.core.layer.impl;

import cage.api.SandboxException;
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
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Applies one layer's edits to the host. Each step is one system call that happens whole or not at all, and is
 * remembered, so after a failure the same calls go on where they stopped.
 */
final class Application implements Closeable {
    private final Layer layer;
    private final List<Edit> edits;
    private final Set<Path> folders = new HashSet<>();
    private final Set<Path> removed = new HashSet<>();
    private final Set<Path> created = new HashSet<>();
    private final Map<Path, Path> staged = new HashMap<>();

    /** The permissions that folders get last, deepest first, because they may shut the caller out. */
    private final NavigableMap<Path, Integer> finalModes = new TreeMap<>(Comparator.reverseOrder());

    private @Nullable Staging staging;
    private boolean begun;
    private boolean filled;

    Application(Layer layer, List<Edit> edits) {
        this.layer = layer;
        this.edits = edits;
        for (Edit edit : edits) {
            if (edit.isFolder()) {
                finalModes.put(edit.path(), Objects.requireNonNull(edit.after()).permissions());
            }
        }
    }

    /** Returns the names of the edits still to do whose paths the host has changed too. */
    List<String> conflicts() throws IOException {
        if (edits.isEmpty() || filled) {
            return List.of();
        }
        Stat top = Stat.find(layer.source());
        if (top == null || !top.isSameInode(layer.sourceAtStart())) {
            return List.of(layer.target());
        }
        folders.clear();
        Set<Path> coming = new HashSet<>();
        List<String> conflicts = new ArrayList<>();
        for (Edit edit : edits) {
            Failures.checkInterrupt();
            if (created.contains(edit.path()) || (edit.after() == null && removed.contains(edit.path()))) {
                continue;
            }
            if (edit.creates() && edit.isFolder()) {
                coming.add(edit.path());
            }
            Path parent = HostFolder.parentOf(edit.path());
            if (edit.conflict() || !(coming.contains(parent) || (isRealFolder(parent) && isAsCompared(edit)))) {
                conflicts.add(edit.name());
            }
        }
        return conflicts;
    }

    /** Checks that the caller may make every change, and builds the new files out of sight. */
    void prepare() throws IOException {
        if (filled) {
            return;
        }
        for (Path folder : foldersToWrite()) {
            checkWritable(layer.source().resolve(folder));
        }
        for (Edit edit : edits) {
            if (edit.creates() && !created.contains(edit.path())) {
                Failures.checkInterrupt();
                if (staging == null) {
                    staging = new Staging(layer);
                }
                staged.put(edit.path(), staging.add(edit));
            }
        }
    }

    void commit() throws IOException {
        if (edits.isEmpty() || (filled && finalModes.isEmpty())) {
            return;
        }
        begun = true;
        try (HostFolder host = new HostFolder(layer.source())) {
            if (!filled) {
                unlockFolders(host);
                removeOld(host);
                putNew(host);
                filled = true;
            }
            close();
            while (!finalModes.isEmpty()) {
                host.chmod(finalModes.firstKey(), finalModes.firstEntry().getValue());
                finalModes.pollFirstEntry();
            }
        }
    }

    /** Drops what was prepared and not committed. */
    @Override
    public void close() throws IOException {
        Staging open = staging;
        staging = null;
        staged.clear();
        if (open != null) {
            open.close();
        }
    }

    /** A program can change a read-only folder of its own by changing the permissions, and back. */
    private void unlockFolders(HostFolder host) throws IOException {
        for (Path folder : foldersToWrite()) {
            Path onHost = layer.source().resolve(folder);
            if (!Files.isWritable(onHost)) {
                int permissions = Stat.of(onHost).permissions();
                finalModes.putIfAbsent(folder, permissions);
                host.chmod(folder, permissions | Stat.OWNER_ALL);
            }
        }
    }

    private void removeOld(HostFolder host) throws IOException {
        for (int i = edits.size() - 1; i >= 0; i--) {
            Edit edit = edits.get(i);
            if (edit.removes() && !removed.contains(edit.path())) {
                Failures.checkInterrupt();
                host.remove(edit.path(), edit.wasFolder());
                removed.add(edit.path());
                if (edit.wasFolder()) {
                    finalModes.remove(edit.path());
                }
            }
        }
    }

    private void putNew(HostFolder host) throws IOException {
        for (Edit edit : edits) {
            Path ready = staged.get(edit.path());
            if (ready != null) {
                Failures.checkInterrupt();
                host.put(ready, edit.path());
                created.add(edit.path());
            }
        }
    }

    /** The host's folders that will gain or lose an entry. */
    private Set<Path> foldersToWrite() throws IOException {
        Set<Path> parents = new HashSet<>();
        for (Edit edit : edits) {
            Path parent = HostFolder.parentOf(edit.path());
            if ((edit.removes() || edit.creates()) && isRealFolder(parent)) {
                parents.add(parent);
            }
        }
        return parents;
    }

    private void checkWritable(Path folder) throws IOException {
        Stat stat = Stat.of(folder);
        if (stat.device() != layer.sourceAtStart().device()) {
            throw new SandboxException(folder + " is on another file system than " + layer.source());
        }
        boolean canUnlock = stat.owner() == LayerHome.callerUid() && !stat.allows(Stat.OWNER_ALL);
        if (!canUnlock && !Files.isWritable(folder)) {
            throw new SandboxException("this user cannot write to " + folder);
        }
    }

    /** Whether the path is a folder on the host, reached through no link. */
    private boolean isRealFolder(Path path) throws IOException {
        if (folders.contains(path) || path.toString().isEmpty()) {
            return true;
        }
        Stat stat = isRealFolder(HostFolder.parentOf(path))
                ? Stat.find(layer.source().resolve(path))
                : null;
        return stat != null && stat.isFolder() && folders.add(path);
    }

    private boolean isAsCompared(Edit edit) throws IOException {
        Stat then = removed.contains(edit.path()) ? null : edit.before();
        Stat now = Stat.find(edit.onHost());
        if (then == null || now == null) {
            return then == null && now == null;
        }
        if (!now.isSameInode(then)) {
            return false;
        }
        // Our own steps change the times of a folder, and the change time of a file that has a second name.
        if (now.isFolder()) {
            return begun || (edit.removes() ? now.equals(then) : now.mode() == then.mode());
        }
        return begun
                ? now.modified().equals(then.modified()) && now.size() == then.size() && now.mode() == then.mode()
                : now.equals(then);
    }
}
