package cage.backend.jnr.impl;

import cage.core.spi.Errno;
import cage.core.spi.SystemCallException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A pipe's two ends as streams. */
final class Pipe {
    private static final int CAPACITY = 64 << 10;
    private static final int FIONREAD = 0x541b;

    private Pipe() {}

    /** JNR would copy a whole array for each call, so bytes pass through a direct buffer that grows with their use. */
    private static ByteBuffer fitting(@Nullable ByteBuffer buffer, int length) {
        int size = Math.min(length, CAPACITY);
        ByteBuffer fit = buffer != null && buffer.capacity() >= size
                ? buffer
                : ByteBuffer.allocateDirect(buffer == null ? size : CAPACITY);
        return fit.clear().limit(size);
    }

    static final class Reader extends InputStream {
        private final Descriptor end;
        private @Nullable ByteBuffer buffer;

        Reader(Descriptor end) {
            this.end = end;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public synchronized int read(byte[] bytes, int offset, int length) throws IOException {
            if (Objects.checkFromIndexSize(offset, length, bytes.length) == offset + length) {
                return 0;
            }
            ByteBuffer direct = fitting(buffer, length);
            buffer = direct;
            int count = end.call("read a pipe", fd -> Linux.C.read(fd, direct, direct.limit()));
            direct.get(0, bytes, offset, count);
            return count == 0 ? -1 : count;
        }

        @Override
        public int available() throws IOException {
            int[] count = new int[1];
            end.call("ask a pipe", fd -> Linux.C.ioctl(fd, FIONREAD, count));
            return count[0];
        }

        OutputStream openWritingEnd() throws IOException {
            return new FileOutputStream("/proc/self/fd/" + end.number(), true);
        }

        @Override
        public void close() {
            end.close();
        }
    }

    static final class Writer extends OutputStream {
        private final Descriptor end;
        private @Nullable ByteBuffer buffer;

        Writer(Descriptor end) {
            this.end = end;
        }

        @Override
        public void write(int b) throws IOException {
            write(new byte[] {(byte) b}, 0, 1);
        }

        @Override
        public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
            Objects.checkFromIndexSize(offset, length, bytes.length);
            for (int done = 0; done < length; ) {
                ByteBuffer direct = fitting(buffer, length - done);
                buffer = direct;
                direct.put(0, bytes, offset + done, direct.limit());
                try {
                    done += end.call("write to a pipe", fd -> Linux.C.write(fd, direct, direct.limit()));
                } catch (SystemCallException e) {
                    // Programs know this one by the JDK's words, and pass over it.
                    throw e.errno() == Errno.EPIPE ? new IOException("Broken pipe", e) : e;
                }
            }
        }

        @Override
        public void close() {
            end.close();
        }
    }
}
