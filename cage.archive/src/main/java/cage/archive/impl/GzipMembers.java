package cage.archive.impl;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;

/** Decompresses gzip with any number of members. An eStargz layer has one for each file. */
final class GzipMembers extends GZIPInputStream {
    private boolean reading;

    GzipMembers(InputStream in, int bufferBytes) throws IOException {
        super(neverDry(in), bufferBytes);
    }

    /** The JDK calls this again for each member that it starts, so a row of empty ones would overflow the stack. */
    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
        if (reading || length == 0) {
            return 0;
        }
        reading = true;
        try {
            int read = 0;
            while (read == 0) {
                read = super.read(buffer, offset, length);
            }
            return read;
        } finally {
            reading = false;
        }
    }

    /** The JDK looks for a further member only if bytes are available, and a download may have none just then. */
    private static InputStream neverDry(InputStream in) {
        return new FilterInputStream(in) {
            @Override
            public int available() {
                return 1;
            }
        };
    }
}
