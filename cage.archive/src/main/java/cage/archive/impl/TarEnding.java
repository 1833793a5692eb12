package cage.archive.impl;

/** How a tar file may end. */
enum TarEnding {
    /** With its mark, and no entries after that. Nothing else shows that an archive is whole. */
    MARKED,
    /**
     * Also before any header, even the first, and without the padding of the last file, as image builders write layers.
     * What follows a mark is ignored. A digest shows that a layer is whole.
     */
    ANYWHERE
}
