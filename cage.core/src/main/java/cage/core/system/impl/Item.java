package cage.core.system.impl;

import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.jspecify.annotations.Nullable;

/** One entry of the default root's {@code /etc}, {@code /var} or {@code /sys}. */
public sealed interface Item {
    /** A folder, which holds only what is listed beneath it. */
    record Folder(FileTime time) implements Item {}

    /** A symbolic link. */
    record Link(Path target) implements Item {}

    /**
     * A file, as it was when it was judged.
     *
     * @param source the host's file, or null if none has these bytes
     */
    @SuppressWarnings("ArrayRecordComponent") // never changed or compared
    record Content(byte[] bytes, @Nullable Path source, boolean executable, FileTime time) implements Item {}

    /** An empty, writable folder of each sandbox's own. */
    record Scratch() implements Item {}

    /** A file or folder that is mounted from the host. */
    record Bound(Path source, boolean folder) implements Item {}
}
