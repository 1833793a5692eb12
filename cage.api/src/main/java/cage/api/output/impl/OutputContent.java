package cage.api.output.impl;

import cage.api.SandboxException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SeekableByteChannel;
import java.util.Objects;

/** Exactly as many bytes of a command's file as it had when it was opened. */
public final class OutputContent extends InputStream {
    /** The JDK reads through a native buffer as large as the request, and keeps it for the thread. */
    private static final int MAX_READ = 1 << 20;

    private final SeekableByteChannel file;
    private final String subject;
    private long left;

    OutputContent(SeekableByteChannel file, long size, String subject) {
        this.file = file;
        this.left = size;
        this.subject = subject;
    }

    /** The caller's cap has made sure that the content fits an array. */
    public byte[] readAndClose() throws IOException {
        try (this) {
            byte[] all = new byte[Math.toIntExact(left)];
            readNBytes(all, 0, all.length);
            return all;
        }
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] into, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, into.length);
        if (length == 0 || left == 0) {
            return length == 0 ? 0 : -1;
        }
        int count;
        try {
            count = file.read(ByteBuffer.wrap(into, offset, Math.min(Math.min(length, MAX_READ), available())));
        } catch (ClosedByInterruptException e) {
            throw new InterruptedIOException("interrupted while reading " + subject);
        } catch (ClosedChannelException e) {
            throw new IOException("the stream of " + subject + " is closed", e);
        } catch (IOException e) {
            throw new SandboxException(subject + " cannot be read: " + e.getMessage(), e);
        }
        if (count < 0) {
            throw new SandboxException(subject + " was cut short while it was read");
        }
        left -= count;
        return count;
    }

    @Override
    public int available() {
        return (int) Math.min(left, Integer.MAX_VALUE);
    }

    @Override
    public void close() {
        try {
            file.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
