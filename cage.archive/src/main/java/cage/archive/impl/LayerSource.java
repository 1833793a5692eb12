package cage.archive.impl;

import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * The caller's stream, which stays open. Its failure is kept, since a decompressor may take it for damage or for the end.
 */
final class LayerSource extends BulkStream {
    private final InputStream in;
    private volatile @Nullable Exception failure;

    LayerSource(InputStream in) {
        this.in = in;
    }

    @Override
    int readSome(byte[] buffer, int offset, int length) throws IOException {
        try {
            return in.read(buffer, offset, length);
        } catch (IOException | RuntimeException e) {
            // An interrupt is how reading ahead is stopped after some other failure.
            if (failure == null && !Thread.currentThread().isInterrupted()) {
                failure = e;
            }
            throw e;
        }
    }

    void rethrowFailure() throws IOException {
        if (failure instanceof IOException e) {
            throw e;
        } else if (failure instanceof RuntimeException e) {
            throw e;
        }
    }
}
