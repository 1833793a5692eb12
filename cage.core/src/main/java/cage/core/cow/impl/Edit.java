package cage.core.cow.impl;

import cage.api.Change;
import cage.api.Text;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.Slice;
import cage.core.cow.store.impl.Stat;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A change, with what it takes to apply it.
 *
 * @param number its place in the list, by which the journal knows it
 * @param name the path inside the sandbox
 * @param path the same, relative to the layer's folder and in the file system's own bytes
 * @param before what the host had when the two were compared, or null
 * @param after what the program left, or null
 * @param conflict whether the host had changed it too by then
 */
record Edit(
        int number,
        Layer layer,
        String name,
        Path path,
        @Nullable Stat before,
        @Nullable Stat after,
        boolean conflict) {
    Change.Builder describe() throws IOException {
        Change.Kind kind =
                before == null ? Change.Kind.ADDED : after == null ? Change.Kind.REMOVED : Change.Kind.MODIFIED;
        Change.Builder change = Change.builder(name, kind)
                .type(typeOf(Objects.requireNonNullElse(after, before)))
                .executable(after != null && after.isFile() && after.allows(Stat.OWNER_EXECUTE))
                .hostPath(onHost());
        return isLink() ? change.linkTarget(Text.path(linkTarget())) : change;
    }

    Edit numbered(int place) {
        return new Edit(place, layer, name, path, before, after, conflict);
    }

    /** The same edit of a file that the host has changed in no way that matters. */
    Edit comparedWith(Stat now) {
        return new Edit(number, layer, name, path, now, after, false);
    }

    /** The name of the folder that holds it. */
    String parentName() {
        return name.substring(0, name.lastIndexOf('/'));
    }

    /** The folder that holds it, relative to the layer's. */
    Path parent() {
        return HostFolder.parentOf(path);
    }

    Path linkTarget() throws IOException {
        return Files.readSymbolicLink(inLayer());
    }

    /** Whether the host's file is readable, and has the bytes of the layer's. */
    boolean hasHostsContent() throws IOException {
        try (InputStream host = Files.newInputStream(onHost());
                InputStream own = Slice.of(layer.open(path))) {
            return Slice.match(host, own);
        } catch (AccessDeniedException unreadable) {
            return false;
        }
    }

    /** The program's permissions, less those that it added against the caller's umask. */
    int permissions(int umask) {
        Stat left = Objects.requireNonNull(after);
        int had = before != null && before.hasTypeOf(left) ? before.permissions() : 0;
        return left.permissions() & (had | ~umask);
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

    boolean isLink() {
        return after != null && after.isLink();
    }

    /** Whether the host's has to go first. A rename replaces one file or link by another, but no more. */
    boolean removes() {
        return before != null && (after == null || wasFolder() != isFolder());
    }

    /** Whether something new is put in place. A folder that stays only changes its permissions. */
    boolean creates() {
        return after != null && !(wasFolder() && isFolder());
    }

    private static Change.Type typeOf(Stat stat) {
        if (stat.isFolder()) {
            return Change.Type.FOLDER;
        }
        return stat.isLink() ? Change.Type.LINK : stat.isFile() ? Change.Type.FILE : Change.Type.SPECIAL;
    }
}
