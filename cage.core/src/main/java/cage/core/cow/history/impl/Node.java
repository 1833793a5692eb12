package cage.core.cow.history.impl;

import cage.core.cow.store.impl.Stat;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a state has at a path.
 *
 * @param mode as {@code chmod} sets it
 * @param content where a file's bytes or a link's target are, or null if only in the upper folder
 * @param stamp the file of the upper folder that was known to have this content
 */
record Node(
        Type type,
        int mode,
        long size,
        Instant modified,
        @Nullable Content content,
        @Nullable Stamp stamp) {
    static final Node GONE = bare(Type.GONE, 0);

    enum Type {
        FILE,
        LINK,
        /** What the host has in it shows through, unless the state says otherwise. */
        FOLDER,
        /** A FIFO or a socket, which is not made again. */
        SPECIAL,
        /** The host has something that was removed. */
        GONE
    }

    /** A place in a page of the {@link CheckpointLog}. Files that share one are hard links. */
    record Content(int page, long offset) {
        static final Content HOSTS = new Content(0, 0);
    }

    /** Every write sets an inode's change time, and no program can set it back. */
    record Stamp(long inode, Instant changed) {
        static Stamp of(Stat stat) {
            return new Stamp(stat.inode(), stat.changed());
        }
    }

    static Node bare(Type type, int mode) {
        return new Node(type, mode, 0, Instant.EPOCH, null, null);
    }

    static Node of(Stat stat, @Nullable Content content) {
        if (stat.isFile() || stat.isLink()) {
            Type type = stat.isFile() ? Type.FILE : Type.LINK;
            return new Node(type, stat.permissions(), stat.size(), stat.modified(), content, Stamp.of(stat));
        }
        return stat.isFolder() ? bare(Type.FOLDER, stat.access()) : stat.isWhiteout() ? GONE : bare(Type.SPECIAL, 0);
    }

    static boolean isFolder(@Nullable Node node) {
        return node != null && node.type == Type.FOLDER;
    }

    boolean hasContent() {
        return type == Type.FILE || type == Type.LINK;
    }

    boolean isHosts() {
        return Content.HOSTS.equals(content);
    }

    /** Whether the two are known to be the same without a look at their content. */
    boolean isSameAs(@Nullable Node other) {
        return other != null
                && looksLike(other)
                && Objects.equals(content, other.content)
                && (content != null || Objects.equals(stamp, other.stamp));
    }

    /** A link that is made again gets a new time. */
    boolean looksLike(Node other) {
        return type == other.type
                && mode == other.mode
                && size == other.size
                && (type != Type.FILE || modified.equals(other.modified));
    }

    Node stored(Content place, long length) {
        return new Node(type, mode, length, modified, place, stamp);
    }

    Node stamped(@Nullable Stamp known) {
        return new Node(type, mode, size, modified, content, known);
    }
}
