package cage.core.layer.impl;

import cage.api.Change;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A change, with what it takes to apply it.
 *
 * @param name the path inside the sandbox
 * @param path the same, relative to the layer's folder and in the file system's own bytes
 * @param before what the host had when the two were compared, or null
 * @param after what the program left, or null
 * @param conflict whether the host had changed it too by then
 */
record Edit(
        Layer layer,
        String name,
        Path path,
        @Nullable Stat before,
        @Nullable Stat after,
        boolean conflict) {
    Change change() {
        Change.Kind kind =
                before == null ? Change.Kind.ADDED : after == null ? Change.Kind.REMOVED : Change.Kind.MODIFIED;
        return Change.of(name, kind);
    }

    Path onHost() {
        return layer.source().resolve(path);
    }

    Path inLayer() {
        return layer.upper().resolve(path);
    }

    boolean wasFolder() {
        return before != null && before.isFolder();
    }

    boolean isFolder() {
        return after != null && after.isFolder();
    }

    boolean isFile() {
        return after != null && after.isFile();
    }

    /** Whether the host's has to go first. A rename replaces one file or link by another, but no more. */
    boolean removes() {
        return before != null && (after == null || wasFolder() != isFolder());
    }

    /** Whether something new is put in place. A folder that stays only changes its permissions. */
    boolean creates() {
        return after != null && !(wasFolder() && isFolder());
    }
}
