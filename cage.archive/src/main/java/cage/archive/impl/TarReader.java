package cage.archive.impl;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.tukaani.xz.MemoryLimitException;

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

    private final ArchiveTally tally;
    private final MeteredStream compressed;
    private final MeteredStream plain;
    private final TarBlocks tar;
    private final byte[] buffer = new byte[CHUNK];
    private SparseMap unread = new SparseMap();
    private long tallied;

    TarReader(InputStream file, ArchiveLimits limits) throws IOException {
        this(file, new ArchiveTally(limits), TarEnding.MARKED, UnaryOperator.identity());
    }

    private TarReader(InputStream file, ArchiveTally tally, TarEnding ending, UnaryOperator<InputStream> filter)
            throws IOException {
        this.tally = tally;
        compressed = new MeteredStream(file);
        plain = new MeteredStream(filter.apply(guarded(() -> Compression.decompress(compressed, ending))));
        tar = new TarBlocks(plain, ending);
    }

    /** Reads a layer of an image, and digests it as it is without compression. */
    static TarReader ofLayer(InputStream layer, MessageDigest diff, ArchiveTally tally) throws IOException {
        return new TarReader(layer, tally, TarEnding.ANYWHERE, in -> new DigestInputStream(ReadAhead.of(in), diff));
    }

    /** Returns the next member, or null at the end. */
    @Nullable
    Member next() throws IOException {
        copyTo((offset, ignored) -> {});
        TarBlocks.Entry entry = TarReader.<TarBlocks.@Nullable Entry>guarded(tar::next);
        if (entry == null) {
            return null;
        }
        tally.add(entry.member());
        tally.addTarBytes(plain.count() - tallied);
        tallied = plain.count();
        unread = entry.data();
        return entry.member();
    }

    /** Passes on the data of the current member. */
    void copyTo(Sink sink) throws IOException {
        SparseMap map = unread;
        unread = new SparseMap();
        for (int i = 0; i < map.extents(); i++) {
            long end = map.offset(i) + map.length(i);
            for (long offset = map.offset(i); offset < end; offset += CHUNK) {
                int length = (int) Math.min(CHUNK, end - offset);
                sink.write(offset, guarded(() -> {
                    tar.read(buffer, length);
                    return ByteBuffer.wrap(buffer, 0, length);
                }));
            }
        }
    }

    /** After the last member, reads whatever the file has beyond its compressed data. */
    void skipRest() throws IOException {
        compressed.allow(TarBlocks.MAX_TRAILING_BYTES, TarBlocks.TRAILER_TOO_LARGE);
        compressed.transferTo(OutputStream.nullOutputStream());
    }

    /** Returns how many bytes of the file have been read. */
    long position() {
        return compressed.count();
    }

    /** Returns the number of members so far. */
    long entries() {
        return tally.entries();
    }

    /** Returns the size of the files so far. */
    long bytes() {
        return tally.fileBytes();
    }

    @Override
    public void close() throws IOException {
        plain.close();
    }

    /** The libraries report some damage with unchecked exceptions. */
    private static <T extends @Nullable Object> T guarded(Read<T> read) throws IOException {
        try {
            return read.get();
        } catch (Refusal e) {
            throw e;
        } catch (MemoryLimitException e) {
            throw Compression.windowTooLarge(e);
        } catch (IOException | RuntimeException e) {
            String detail = e instanceof EOFException ? "it ends early" : e.getMessage();
            throw new IOException(
                    "it is damaged or incomplete" + (detail == null ? "" : " (" + detail + ")")
                            + "; fetch or make it again",
                    e);
        }
    }
}
