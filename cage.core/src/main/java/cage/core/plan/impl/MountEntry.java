package cage.core.plan.impl;

import cage.api.HostPath;
import cage.core.spi.FrameWriter;
import cage.core.wire.impl.Protocol;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;

/**
 * One step in building a root.
 *
 * @param host what a bind or an overlay shows
 * @param text a tmpfs's mode or its part of the private folder, a writable proc's {@code hidepid}, or a link's or a file's content
 * @param target "" for the root itself
 * @param number a tmpfs's size, or the number of an overlay's layer
 * @param bytes a file's content, if that is not text
 */
public record MountEntry(
        int kind,
        int flags,
        @Nullable HostPath host,
        String text,
        String target,
        long number,
        @Nullable ByteBuffer bytes) {
    MountEntry(int kind, int flags, @Nullable HostPath host, String text, String target, long number) {
        this(kind, flags, host, text, target, number, null);
    }

    static MountEntry bind(HostPath source, String target, int flags) {
        return new MountEntry(Protocol.MOUNT_BIND, flags, source, "", target, 0);
    }

    static MountEntry tmpfs(String target, String mode, long size) {
        return new MountEntry(Protocol.MOUNT_TMPFS, 0, null, mode, target, size);
    }

    static MountEntry link(String target, String content) {
        return new MountEntry(Protocol.MOUNT_SYMLINK, 0, null, content, target, 0);
    }

    static MountEntry file(String target, String content) {
        return new MountEntry(Protocol.MOUNT_FILE, 0, null, content, target, 0);
    }

    static MountEntry file(String target, byte[] content) {
        return new MountEntry(Protocol.MOUNT_FILE, 0, null, "", target, 0, ByteBuffer.wrap(content));
    }

    /** Hides the file or folder at the target, if there is one. A folder takes no content. */
    static MountEntry cover(String target, String content) {
        return new MountEntry(Protocol.MOUNT_FILE, Protocol.ENTRY_COVER, null, content, target, 0);
    }

    /** Lays a layer on a part of the root. {@link MountTable} gives it its number. */
    static MountEntry rootPart(HostPath source, String target, int flags) {
        return new MountEntry(Protocol.MOUNT_OVERLAY, flags | Protocol.ENTRY_ROOT_PART, source, "", target, 0);
    }

    /** Like a tmpfs that starts out with a folder's content. */
    static MountEntry scratch(HostPath source, String target, long size) {
        int flags = Protocol.ENTRY_CALLERS | Protocol.ENTRY_ROOT_PART;
        return new MountEntry(Protocol.MOUNT_SCRATCH, flags, source, "", target, size);
    }

    /** Makes a folder if it is missing and can be made. */
    static MountEntry folder(String target) {
        return special(Protocol.MOUNT_FOLDER, target, 0);
    }

    static MountEntry special(int kind, String target, int flags) {
        return new MountEntry(kind, flags, null, "", target, 0);
    }

    MountEntry with(int flag) {
        return new MountEntry(kind, flags | flag, host, text, target, number, bytes);
    }

    MountEntry numbered(int layer) {
        return new MountEntry(kind, flags, host, text, target, layer, bytes);
    }

    /** Returns false if the files at its target stay those of the mount around it. */
    boolean replacesTarget() {
        return kind != Protocol.MOUNT_FOLDER && !has(Protocol.ENTRY_SEED);
    }

    boolean isLayerOfRoot() {
        return kind == Protocol.MOUNT_OVERLAY && has(Protocol.ENTRY_ROOT_PART);
    }

    /** Returns whether it is there for a hidden or protected path. */
    public boolean isCover() {
        return kind >= Protocol.MOUNT_HIDDEN;
    }

    boolean has(int flag) {
        return (flags & flag) != 0;
    }

    boolean isAtOrBeneath(String folder) {
        return target.startsWith(folder)
                && (target.length() == folder.length() || target.charAt(folder.length()) == '/');
    }

    void write(FrameWriter out) {
        out.putInt(kind).putInt(flags).putBytes(host != null ? host.toBytes() : content());
        out.putText(target).putLong(number);
    }

    @SuppressWarnings("ByteBufferBackingArray") // it wraps a whole array, to be compared by content
    byte[] content() {
        return bytes != null ? bytes.array() : text.getBytes(StandardCharsets.UTF_8);
    }

    /** Says what the step does, as in "bind /srv/data at /data". */
    @Override
    public String toString() {
        if (isCover()) {
            return switch (kind) {
                case Protocol.MOUNT_HIDDEN -> "hide " + target;
                case Protocol.MOUNT_PROTECTED -> "protect " + target;
                default -> "keep " + target + " in place for a hidden or protected path";
            };
        }
        String what =
                switch (kind) {
                    case Protocol.MOUNT_BIND -> "bind " + host;
                    case Protocol.MOUNT_OVERLAY, Protocol.MOUNT_SCRATCH -> "mount " + host + " copy-on-write";
                    case Protocol.MOUNT_TMPFS -> "mount a tmpfs";
                    case Protocol.MOUNT_FOLDER -> "create a folder";
                    case Protocol.MOUNT_PROC -> "mount a fresh proc";
                    case Protocol.MOUNT_DEVPTS -> "mount a devpts";
                    default -> (flags & Protocol.ENTRY_COVER) != 0 ? "mount a cover" : "create a file";
                };
        return what + (target.isEmpty() ? " as the root" : " at " + target);
    }
}
