package cage.archive.impl;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Closes the gaps of the library's reader: it takes a cut for the end, ignores checksums, recurses once for each
 * extension header, keeps global headers without bound, and replaces the bytes of a name that it cannot decode.
 */
final class StrictTarStream extends TarArchiveInputStream {
    private static final int MAX_EXTENSIONS = 8;
    private static final int MAX_GLOBAL_BYTES = 4096;

    private int depth;
    private long globalBytes;
    private @Nullable String nameBeforePax;
    private @Nullable String linkBeforePax;

    StrictTarStream(InputStream in) {
        super(in, "ISO-8859-1");
    }

    /** The library calls this again from within, with an extension header current, for the entry that it extends. */
    @Override
    public @Nullable TarArchiveEntry getNextEntry() throws IOException {
        boolean extendedByPax = false;
        if (depth == 0) {
            nameBeforePax = null;
            linkBeforePax = null;
        } else {
            TarArchiveEntry extension = getCurrentEntry();
            extendedByPax = extension.isPaxHeader();
            globalBytes += extension.isGlobalPaxHeader() ? extension.getSize() : 0;
            if (depth > MAX_EXTENSIONS || globalBytes > MAX_GLOBAL_BYTES) {
                throw new Refusal("it has more extension headers than any tar program writes");
            }
        }
        depth++;
        TarArchiveEntry entry = super.getNextEntry();
        depth--;
        if (entry == null && depth > 0) {
            throw new EOFException();
        }
        if (entry != null && !entry.isCheckSumOK()) {
            throw new IOException("a header has the wrong checksum");
        }
        if (entry != null && extendedByPax) {
            nameBeforePax = entry.getName();
            linkBeforePax = entry.getLinkName();
        }
        return entry;
    }

    RawName name() {
        return raw(getCurrentEntry().getName(), nameBeforePax);
    }

    RawName link() {
        return raw(getCurrentEntry().getLinkName(), linkBeforePax);
    }

    /** A name from a PAX header was decoded as UTF-8, and any other byte for byte. */
    private static RawName raw(String name, @Nullable String beforePax) {
        return beforePax == null || name.equals(beforePax) ? new RawName(name) : RawName.ofText(name);
    }

    @Override
    protected byte @Nullable [] readRecord() throws IOException {
        byte[] record = super.readRecord();
        if (record == null && !isAtEOF()) {
            throw new EOFException();
        }
        return record;
    }
}
