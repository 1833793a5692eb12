package cage.archive.impl;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HexFormat;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.tukaani.xz.XZInputStream;

/** Tells the compression from the first bytes. The library's own detection would load zstd's native code for all. */
final class Compression {
    private static final int BUFFER = 1 << 16;
    private static final int TAR_HEADER = 512;

    /** Twice what xz -9 needs, and the same as zstd allows itself. */
    private static final int XZ_MEMORY_KIB = 129 << 10;

    private Compression() {}

    static InputStream decompress(InputStream file) throws IOException {
        BufferedInputStream in = new BufferedInputStream(file, BUFFER);
        in.mark(TAR_HEADER);
        byte[] start = in.readNBytes(TAR_HEADER);
        in.reset();
        if (TarArchiveInputStream.matches(start, start.length)) {
            return in;
        }
        String magic = HexFormat.of().formatHex(start);
        if (magic.startsWith("1f8b")) {
            return new BufferedInputStream(new GZIPInputStream(in, BUFFER), BUFFER);
        }
        if (magic.startsWith("fd377a585a00")) {
            return new BufferedInputStream(new XZInputStream(in, XZ_MEMORY_KIB), BUFFER);
        }
        // The second form is a skippable frame, with which pzstd starts.
        if (magic.matches("(28b52ffd|5.2a4d18).*")) {
            return new BufferedInputStream(zstd(in), BUFFER);
        }
        return in;
    }

    private static InputStream zstd(InputStream in) throws IOException {
        try {
            return new ZstdInputStreamNoFinalizer(in);
        } catch (LinkageError e) {
            throw new Refusal(
                    "zstd's native library did not load; if the temporary folder is read-only or noexec, name another"
                            + " in the system property ZstdTempFolder, or compress with gzip or xz",
                    e);
        }
    }
}
