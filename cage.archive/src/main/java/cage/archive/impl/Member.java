package cage.archive.impl;

import java.nio.file.attribute.FileTime;

/**
 * One entry of an archive, as the archive states it.
 *
 * @param link the target of a link, and empty for any other kind
 * @param size the length of a file, holes included
 */
record Member(Kind kind, RawName name, RawName link, int mode, FileTime modified, long size) {
    enum Kind {
        FILE,
        FOLDER,
        SYMBOLIC_LINK,
        HARD_LINK,
        /** A device, a FIFO, or anything else that a root does without. */
        SPECIAL
    }
}
