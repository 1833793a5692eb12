package cage.core.sandbox.impl;

import cage.core.spi.Carriers;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ref.Reference;
import java.util.Objects;

/**
 * Pipes as a user gets them: buffered, fit for virtual threads, and keeping their handle from being collected.
 *
 * <p>The buffers are the JDK's own classes, since on JDK 21 a subclass holds a monitor, and so a carrier, as it waits.
 */
final class HandleStreams {
    private HandleStreams() {}

    static InputStream reading(InputStream pipe, Object handle) {
        return new BufferedInputStream(new FilterInputStream(pipe) {
            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                try {
                    return Carriers.spare(() -> pipe.read(bytes, offset, length));
                } finally {
                    Reference.reachabilityFence(handle);
                }
            }

            @Override
            public long skip(long count) throws IOException {
                try {
                    return Carriers.spare(() -> pipe.skip(count));
                } finally {
                    Reference.reachabilityFence(handle);
                }
            }
        });
    }

    static OutputStream writing(OutputStream pipe, Object handle) {
        return new BufferedOutputStream(new OutputStream() {
            @Override
            public void write(int b) throws IOException {
                write(new byte[] {(byte) b}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                try {
                    Carriers.spare(() -> {
                        pipe.write(bytes, offset, length);
                        return length;
                    });
                } finally {
                    Reference.reachabilityFence(handle);
                }
            }

            @Override
            public void close() throws IOException {
                pipe.close();
            }
        });
    }

    /** As in the JDK, a stream that is no pipe can be flushed and closed, and not written. */
    static OutputStream closed() {
        return new OutputStream() {
            @Override
            public void write(int b) throws IOException {
                throw new IOException("Stream closed");
            }
        };
    }

    /** As in the JDK, an output that is no pipe is at its end, even once it is closed. */
    static InputStream empty() {
        return new InputStream() {
            @Override
            public int read() {
                return -1;
            }

            @Override
            public int read(byte[] bytes, int offset, int length) {
                Objects.checkFromIndexSize(offset, length, bytes.length);
                return length == 0 ? 0 : -1;
            }
        };
    }
}
