package cage.archive.impl;

/** Which bits of a mode are kept. The owner can always read a file, and fill a folder and remove it later. */
enum Modes {
    /** No setuid, setgid or sticky bit, and only the owner could write. */
    OF_ARCHIVE(0755, 0755),
    /** Programs in an image count on its modes, as on those of {@code /tmp}. Only a file's setuid and setgid go. */
    OF_IMAGE(01777, 07777);

    /** For the root, and for a folder that no entry describes. */
    static final int PLAIN_FOLDER = 0755;

    private final int ofFiles;
    private final int ofFolders;

    Modes(int ofFiles, int ofFolders) {
        this.ofFiles = ofFiles;
        this.ofFolders = ofFolders;
    }

    int ofFile(Member member) {
        return (member.mode() & ofFiles) | 0400;
    }

    int ofFolder(Member member) {
        return (member.mode() & ofFolders) | 0700;
    }
}
