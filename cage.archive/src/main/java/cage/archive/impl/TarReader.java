package cage.archive.impl;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveStructSparse;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.jspecify.annotations.Nullable;

/** Reads the members of a tar file. A member that would pass a limit is refused by its header, before its data. */
final class TarReader implements Closeable {
    /** Takes a file's data piece by piece. What it is not given is a hole. */
    interface Sink {
        void write(long offset, ByteBuffer data) throws IOException;
    }

    private interface Read<T extends @Nullable Object> {
        T get() throws IOException;
    }

    static final int CHUNK = 1 << 16;

    private static final int MAX_HEADER_BYTES = 1 << 20;
    private static final int MAX_TRAILING_BYTES = 16 << 20;

    private final Limits limits;
    private final MeteredStream compressed;
    private final MeteredStream plain;
    private final StrictTarStream tar;
    private final byte[] buffer = new byte[CHUNK];
    private List<TarArchiveStructSparse> extents = List.of();
    private long entries;
    private long bytes;

    TarReader(InputStream file, Limits limits) throws IOException {
        this.limits = limits;
        compressed = new MeteredStream(file);
        plain = new MeteredStream(guarded(() -> Compression.decompress(compressed)));
        tar = new StrictTarStream(plain);
    }

    /** Returns the next member, or null at the end. The data of the one before must have been copied. */
    @Nullable
    Member next() throws IOException {
        plain.allow(MAX_HEADER_BYTES, "the headers of one entry are larger than 1 MiB");
        TarArchiveEntry entry = this.<@Nullable TarArchiveEntry>guarded(tar::getNextEntry);
        if (entry == null) {
            // The checksum of a compressed file comes last.
            plain.allow(MAX_TRAILING_BYTES, "more than 16 MiB follow the end of the archive");
            guarded(() -> plain.transferTo(OutputStream.nullOutputStream()));
            return null;
        }
        long size = entry.isDirectory() ? 0 : entry.getRealSize();
        bytes += size;
        limits.checkEntries(++entries);
        limits.checkBytes(size);
        limits.checkBytes(bytes);
        limits.checkBytes(plain.count());
        plain.allow(size, "an entry has more data than its size");
        extents = entry.isSparse() && size > 0
                ? guarded(entry::getOrderedSparseHeaders)
                : List.of(new TarArchiveStructSparse(0, size));
        return new Member(kind(entry), tar.name(), tar.link(), entry.getMode(), entry.getLastModifiedTime(), size);
    }

    /** Passes on the data of the current member. */
    void copyTo(Sink sink) throws IOException {
        long offset = 0;
        for (TarArchiveStructSparse extent : extents) {
            long hole = extent.getOffset() - offset;
            if (guarded(() -> tar.skip(hole)) != hole) {
                throw damaged(new EOFException());
            }
            offset += hole;
            for (long end = offset + extent.getNumbytes(); offset < end; ) {
                int length = (int) Math.min(CHUNK, end - offset);
                if (guarded(() -> tar.readNBytes(buffer, 0, length)) != length) {
                    throw damaged(new EOFException());
                }
                sink.write(offset, ByteBuffer.wrap(buffer, 0, length));
                offset += length;
            }
        }
    }

    /** Returns how many bytes of the file have been read. */
    long position() {
        return compressed.count();
    }

    /** Returns the number of members so far. */
    long entries() {
        return entries;
    }

    /** Returns the size of the members so far. */
    long bytes() {
        return bytes;
    }

    @Override
    public void close() throws IOException {
        plain.close();
    }

    private static Member.Kind kind(TarArchiveEntry entry) {
        return switch (entry.getLinkFlag()) {
            case TarConstants.LF_DIR -> Member.Kind.FOLDER;
            case TarConstants.LF_SYMLINK -> Member.Kind.SYMBOLIC_LINK;
            case TarConstants.LF_LINK -> Member.Kind.HARD_LINK;
            case TarConstants.LF_NORMAL,
                    TarConstants.LF_OLDNORM,
                    TarConstants.LF_CONTIG,
                    TarConstants.LF_GNUTYPE_SPARSE -> entry.isDirectory() ? Member.Kind.FOLDER : Member.Kind.FILE;
            default -> Member.Kind.SPECIAL;
        };
    }

    /** The libraries report some damage with unchecked exceptions. */
    private <T extends @Nullable Object> T guarded(Read<T> read) throws IOException {
        try {
            return read.get();
        } catch (Refusal e) {
            throw e;
        } catch (IOException | RuntimeException e) {
            throw damaged(e);
        }
    }

    private IOException damaged(Exception cause) {
        String detail = cause instanceof EOFException ? "it ends early" : cause.getMessage();
        return new IOException(
                entries == 0
                        ? "it is not a tar file, plain or compressed with gzip, xz or zstd (" + detail + ")"
                        : "it is damaged or incomplete (" + detail + "); fetch or make it again",
                cause);
    }
}
