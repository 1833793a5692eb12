package cage.archive.impl;

import java.io.IOException;

/** What has been read of an archive, or of all the layers of an image, held against the limits. */
final class ArchiveTally {
    private final ArchiveLimits limits;
    private long entries;
    private long fileBytes;
    private long tarBytes;

    ArchiveTally(ArchiveLimits limits) {
        this.limits = limits;
    }

    void add(Member member) throws IOException {
        fileBytes += member.kind() == Member.Kind.FILE ? member.size() : 0;
        limits.checkEntries(++entries);
        limits.checkBytes(member.size());
        limits.checkBytes(fileBytes);
    }

    /** Counts bytes of the tar format itself, headers included. */
    void addTarBytes(long bytes) throws IOException {
        tarBytes += bytes;
        limits.checkBytes(tarBytes);
    }

    long entries() {
        return entries;
    }

    long fileBytes() {
        return fileBytes;
    }
}
