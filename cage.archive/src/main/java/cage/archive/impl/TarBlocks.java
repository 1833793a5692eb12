package cage.archive.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.Optional;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveSparseEntry;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.compress.archivers.tar.TarUtils;
import org.apache.commons.compress.archivers.zip.ZipEncoding;
import org.apache.commons.compress.archivers.zip.ZipEncodingHelper;
import org.jspecify.annotations.Nullable;

/**
 * Joins the headers of a tar file, which Commons Compress decodes, into entries. The library's own stream cannot do it:
 *
 * <ul>
 *   <li>It replaces the bytes of a PAX name that is not UTF-8, so that two files become one.
 *   <li>It misplaces the data of a sparse file that has a long name, or a map that ends with a block, and refuses a PAX
 *       one of 2 GiB.
 *   <li>It takes the data of an incremental archive's folder for a header, and a cut for the end.
 * </ul>
 */
final class TarBlocks {
    /** A member, and where in it the data belongs that comes next in the archive. */
    record Entry(Member member, SparseMap data) {}

    static final int BLOCK = TarConstants.DEFAULT_RCDSIZE;

    static final int MAX_TRAILING_BYTES = 16 << 20;
    static final String TRAILER_TOO_LARGE = "more than 16 MiB follow the end of the archive";

    /** Programs write this many blocks at a time. */
    private static final int RECORD_BLOCKS = TarConstants.DEFAULT_BLKSIZE / BLOCK;

    /** Where the GNU format starts the fields that only a sparse file needs. */
    private static final int GNU_EXTRAS = 345;

    /** Where the GNU format has the length of a sparse file. */
    private static final int SPARSE_SIZE = 483;

    private static final ZipEncoding BYTES = ZipEncodingHelper.getZipEncoding(ISO_8859_1);
    private static final int MAX_HEADER_BYTES = 16 << 20;
    private static final String HEADERS_TOO_LARGE = "the headers of one entry are larger than 16 MiB";
    private static final byte[] ZEROS = new byte[BLOCK];

    private final MeteredStream in;
    private final TarEnding ending;
    private final PaxRecords global = new PaxRecords();

    /** The last header at each place in a record. Old programs pad the last record with what their buffer held. */
    private final byte[][] buffered = new byte[RECORD_BLOCKS][];

    TarBlocks(MeteredStream in, TarEnding ending) {
        this.in = in;
        this.ending = ending;
    }

    /** Returns whether a tar file can start so. The oldest format has no magic number, only a checksum. */
    static boolean canStart(byte[] block) {
        return Arrays.equals(block, ZEROS) || (block.length == BLOCK && isHeader(block));
    }

    static IOException laterVolume() {
        return new Refusal("it is one volume of several; unpack them with tar -M and pack the folder as one");
    }

    /** Returns the next entry, or null at the end. The data of the one before must have been read. */
    @Nullable
    Entry next() throws IOException {
        in.allow(MAX_HEADER_BYTES, HEADERS_TOO_LARGE);
        PaxRecords pax = global.inherit();
        Optional<String> longName = Optional.empty();
        Optional<String> longLink = Optional.empty();
        boolean entryDue = false;
        for (byte[] block = nextHeader(); !Arrays.equals(block, ZEROS); block = nextHeader()) {
            TarArchiveEntry header = decode(block);
            switch (header.getLinkFlag()) {
                case 'x', 'X' -> {
                    pax = global.inherit(); // of several in a row, the last counts
                    pax.read(dataOf(header));
                }
                case 'L' -> longName = Optional.of(textOf(header));
                case 'K' -> longLink = Optional.of(textOf(header));
                case 'g' -> {
                    global.read(dataOf(header));
                    pax = entryDue ? pax : global.inherit();
                }
                case 'V', 'A' -> dataOf(header); // the label of the archive, or an ACL of Solaris
                case 'M' -> throw laterVolume();
                default -> {
                    RawName name = new RawName(pax.name().orElse(longName.orElseGet(header::getName)));
                    RawName link = new RawName(pax.link().orElse(longLink.orElseGet(header::getLinkName)));
                    return entry(header, block, pax, name, link);
                }
            }
            entryDue |= header.getLinkFlag() != 'g' && header.getLinkFlag() != 'V';
        }
        if (entryDue) {
            throw new EOFException();
        }
        finish();
        return null;
    }

    /** Fills the start of a buffer. */
    void read(byte[] buffer, int length) throws IOException {
        if (in.readNBytes(buffer, 0, length) != length) {
            throw new EOFException();
        }
    }

    private static boolean isHeader(byte[] block) {
        try {
            return TarUtils.verifyCheckSum(block);
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    private static TarArchiveEntry decode(byte[] block) throws IOException {
        if (!isHeader(block)) {
            throw new IOException("a header has the wrong checksum");
        }
        byte[] header = block.clone();
        if (header[TarConstants.LF_OFFSET] == 'S') {
            header[SPARSE_SIZE] = 0; // from 8 GiB on it is binary, which the library refuses in this field
        } else if (new String(header, ISO_8859_1).startsWith(TarConstants.MAGIC_GNU, TarConstants.MAGIC_OFFSET)) {
            Arrays.fill(header, GNU_EXTRAS, BLOCK, (byte) 0); // some programs leave rubbish there
        }
        return new TarArchiveEntry(header, BYTES);
    }

    private Entry entry(TarArchiveEntry header, byte[] block, PaxRecords pax, RawName name, RawName link)
            throws IOException {
        Member.Kind kind = kind(header, name);
        boolean hasData = kind == Member.Kind.FILE || header.getLinkFlag() == 'D';
        // Some programs give a link or a folder the size that it had on disk.
        long stored = hasData ? pax.size().orElseGet(header::getSize) : 0;
        long size = stored;
        SparseMap map = SparseMap.whole(stored);
        if (header.getLinkFlag() == 'S') {
            size = TarUtils.parseOctalOrBinary(block, SPARSE_SIZE, TarConstants.REALSIZELEN_GNU);
            map = mapAfter(header);
        } else if (hasData && pax.sparseSize().isPresent()) {
            long start = in.count();
            size = pax.sparseSize().get();
            map = pax.mapLeadsData() ? mapInData() : pax.sparseMap();
            stored -= in.count() - start;
        }
        if (size < 0) {
            throw new IOException(name + " has a negative size");
        }
        map.check(size, stored);
        in.allow(stored, "an entry has more data than its size");
        FileTime modified = pax.modified().orElseGet(header::getLastModifiedTime);
        return new Entry(new Member(kind, name, link, header.getMode(), modified, size), map);
    }

    private static Member.Kind kind(TarArchiveEntry header, RawName name) {
        return switch (header.getLinkFlag()) {
            case '1' -> Member.Kind.HARD_LINK;
            case '2' -> Member.Kind.SYMBOLIC_LINK;
            case '3', '4', '6' -> Member.Kind.SPECIAL;
            // D is a folder of an incremental archive, whose data lists what the folder held.
            case '5', 'D' -> Member.Kind.FOLDER;
            // POSIX has a type that is not known read as a file. Before it, a slash marked a folder.
            default -> name.bytes().endsWith("/") ? Member.Kind.FOLDER : Member.Kind.FILE;
        };
    }

    private SparseMap mapAfter(TarArchiveEntry header) throws IOException {
        if (header.getSparseHeaders() == null) {
            throw new Refusal("it has a sparse file in the format of star; pack it with GNU tar or bsdtar");
        }
        SparseMap map = new SparseMap();
        map.addAll(header.getSparseHeaders());
        for (boolean more = header.isExtended(); more; ) {
            TarArchiveSparseEntry next = new TarArchiveSparseEntry(bytes(BLOCK));
            map.addAll(next.getSparseHeaders());
            more = next.isExtended();
        }
        return map;
    }

    /** Reads the number of extents and then their numbers, one a line, in whole blocks. */
    private SparseMap mapInData() throws IOException {
        SparseMap map = new SparseMap();
        for (long extents = numberOnLine(); extents > 0; extents--) {
            map.add(numberOnLine());
            map.add(numberOnLine());
        }
        skipPadding();
        return map;
    }

    private long numberOnLine() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int c = in.read(); c != '\n'; c = in.read()) {
            if (c < 0) {
                throw new EOFException();
            }
            line.append((char) c);
        }
        return PaxRecords.number(line.toString());
    }

    private String textOf(TarArchiveEntry header) throws IOException {
        byte[] data = dataOf(header);
        return TarUtils.parseName(data, 0, data.length, BYTES);
    }

    private byte[] dataOf(TarArchiveEntry header) throws IOException {
        if (header.getSize() > MAX_HEADER_BYTES) {
            throw new Refusal(HEADERS_TOO_LARGE);
        }
        return bytes((int) header.getSize());
    }

    /**
     * Reads what follows a block of zeros, up to the checksum of the compression. The end is marked by two, or by one and
     * at most a block more. Where tar would stop short of further entries, files would be lost.
     */
    private void finish() throws IOException {
        in.allow(MAX_TRAILING_BYTES, TRAILER_TOO_LARGE);
        byte[] block = in.readNBytes(BLOCK);
        boolean marked = Arrays.equals(block, ZEROS);
        while (block.length == BLOCK) {
            if (ending == TarEnding.MARKED && isHeader(block) && !Arrays.equals(block, buffered[placeInRecord()])) {
                throw new Refusal("entries follow its end, so it is damaged or several archives in a row; if it is"
                        + " several, unpack it with tar --ignore-zeros and pack the folder as one");
            }
            block = in.readNBytes(BLOCK);
            if (!marked && block.length == BLOCK) {
                throw new IOException("a header is blank");
            }
        }
    }

    /** Only the mark tells a whole archive from one that was cut between two entries. */
    private byte[] nextHeader() throws IOException {
        if (ending == TarEnding.MARKED) {
            skipPadding();
        } else {
            in.readNBytes(padding());
        }
        byte[] block = in.readNBytes(BLOCK);
        if (block.length == 0 && ending == TarEnding.ANYWHERE) {
            return ZEROS;
        }
        if (block.length == 0) {
            throw new Refusal("it ends early, without the mark that ends a tar file; fetch or make it again, or, if it"
                    + " is whole, add the mark with: bsdtar -cf root.tar @FILE");
        }
        if (block.length < BLOCK) {
            throw new EOFException();
        }
        buffered[placeInRecord()] = block;
        return block;
    }

    private int placeInRecord() {
        return (int) (in.count() / BLOCK % RECORD_BLOCKS);
    }

    private void skipPadding() throws IOException {
        bytes(padding());
    }

    private int padding() {
        return Math.floorMod(-in.count(), BLOCK);
    }

    private byte[] bytes(int length) throws IOException {
        byte[] bytes = new byte[length];
        read(bytes, length);
        return bytes;
    }
}
