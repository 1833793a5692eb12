package cage.archive.impl;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdIOException;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HexFormat;
import java.util.regex.Pattern;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.lz4.FramedLZ4CompressorInputStream;
import org.apache.commons.compress.compressors.z.ZCompressorInputStream;
import org.jspecify.annotations.Nullable;
import org.tukaani.xz.LZMAInputStream;
import org.tukaani.xz.XZInputStream;

/** The compressions, told by their first bytes. The library's own detection would load zstd's native code for all. */
enum Compression {
    GZIP("1f8b"),
    BZIP2("425a68"),
    XZ("fd377a585a00"),
    /** The second form is a skippable frame, with which pzstd starts. */
    ZSTD("28b52ffd|5.2a4d18"),
    LZ4("04224d18"),
    LZMA("5d0000"),
    COMPRESS("1f9d"),
    LZIP("4c5a495001"),
    LZOP("894c5a4f000d0a1a0a");

    /** Twice what xz -9 needs, and the same as zstd allows itself. */
    private static final int MEMORY_KIB = 129 << 10;

    private static final int BUFFER = 1 << 16;
    private static final int LONGEST_MAGIC = 9;

    private final Pattern magic;

    Compression(String magicInHex) {
        magic = Pattern.compile(magicInHex);
    }

    /** Returns the tar file that a file is or holds. */
    static InputStream decompress(InputStream file, TarEnding ending) throws IOException {
        BufferedInputStream in = new BufferedInputStream(file, BUFFER);
        if (startsAsTar(in, ending)) {
            return in;
        }
        for (Compression compression : values()) {
            if (compression.starts(in)) {
                return requireTar(new BufferedInputStream(compression.open(in), BUFFER), ending);
            }
        }
        throw noTar();
    }

    static IOException windowTooLarge(@Nullable Exception cause) {
        return new Refusal("its compression has a window above 128 MiB; decompress it first", cause);
    }

    /** Returns whether data in this compression comes next. */
    boolean starts(BufferedInputStream in) throws IOException {
        return magic.matcher(HexFormat.of().formatHex(peek(in, LONGEST_MAGIC))).lookingAt();
    }

    private InputStream open(BufferedInputStream in) throws IOException {
        return switch (this) {
            case GZIP -> new GzipMembers(in, BUFFER);
            case BZIP2 -> new Concatenation(in, this, BZip2CompressorInputStream::new);
            case XZ -> new XZInputStream(in, MEMORY_KIB);
            case ZSTD -> zstd(in);
            case LZ4 -> new Concatenation(in, this, Compression::lz4);
            case LZMA -> new LZMAInputStream(in, MEMORY_KIB);
            case COMPRESS -> new ZCompressorInputStream(in, MEMORY_KIB);
            case LZIP -> new Concatenation(in, this, LzipMember::new);
            case LZOP -> throw new Refusal("it is compressed with lzop; decompress it with \"lzop -d\" first");
        };
    }

    private static InputStream requireTar(BufferedInputStream in, TarEnding ending) throws IOException {
        try {
            if (!startsAsTar(in, ending)) {
                throw noTar();
            }
            return in;
        } catch (IOException e) {
            in.close(); // zstd holds native memory
            throw e;
        }
    }

    private static boolean startsAsTar(BufferedInputStream in, TarEnding ending) throws IOException {
        byte[] start = peek(in, TarBlocks.BLOCK);
        return TarBlocks.canStart(start) || (start.length == 0 && ending == TarEnding.ANYWHERE);
    }

    private static byte[] peek(BufferedInputStream in, int length) throws IOException {
        in.mark(length);
        byte[] start = in.readNBytes(length);
        in.reset();
        return start;
    }

    private static IOException noTar() {
        return new Refusal("it is not a tar file, plain or compressed with gzip, bzip2, xz, zstd, lz4, lzip, lzma"
                + " or compress; \"bsdtar -cf root.tar @FILE\" converts most other archives");
    }

    private static InputStream lz4(InputStream in) throws IOException {
        try {
            return new FramedLZ4CompressorInputStream(in);
        } catch (LinkageError e) {
            throw new Refusal("lz4 needs Commons Codec; install it and refresh Commons Compress", e);
        }
    }

    private static InputStream zstd(InputStream in) throws IOException {
        try {
            return new FilterInputStream(new ZstdInputStreamNoFinalizer(in)) {
                @Override
                public int read(byte[] buffer, int offset, int length) throws IOException {
                    try {
                        return super.read(buffer, offset, length);
                    } catch (ZstdIOException e) {
                        if (e.getErrorCode() == Zstd.errPrefixUnknown()) {
                            return -1; // no frame follows, as in Concatenation
                        }
                        throw e.getErrorCode() == Zstd.errFrameParameterWindowTooLarge() ? windowTooLarge(e) : e;
                    }
                }
            };
        } catch (LinkageError e) {
            throw new Refusal(
                    "zstd's native library did not load; if the temporary folder is read-only or noexec, name another"
                            + " in the system property ZstdTempFolder, or compress with gzip or xz",
                    e);
        }
    }
}
