package cage.shell.view;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.SequenceInputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A copy of a file's content, so that its size, id and bytes agree although a sandbox goes on writing the file. */
final class Blob implements Closeable {
    /** What follows goes to a temporary file without a name, and makes the content binary. */
    private static final int IN_MEMORY = 8 << 20;

    /** Comparing takes some 100 bytes of heap for each line, however short. */
    private static final int MOST_LINES = 500_000;

    private static final int CHUNK = 1 << 20;

    private final byte[] head;
    private final @Nullable FileChannel tail;

    private Blob(byte[] head, @Nullable FileChannel tail) {
        this.head = head;
        this.tail = tail;
    }

    /** Copies a stream, but no more than {@code most} bytes of it. */
    static Blob read(InputStream in, long most) throws IOException {
        byte[] head = in.readNBytes((int) Math.min(most, IN_MEMORY));
        return new Blob(head, head.length < IN_MEMORY ? null : spool(in, most - IN_MEMORY));
    }

    /** {@link FileChannel#transferFrom} would take a full disk for the end of the stream. */
    private static FileChannel spool(InputStream in, long most) throws IOException {
        FileChannel file = FileChannel.open(Files.createTempFile("cage-diff", null), READ, WRITE, DELETE_ON_CLOSE);
        try {
            OutputStream out = Channels.newOutputStream(file);
            byte[] chunk;
            do {
                chunk = in.readNBytes((int) Math.min(most - file.position(), CHUNK));
                out.write(chunk);
            } while (chunk.length == CHUNK);
            return file;
        } catch (IOException e) {
            file.close();
            throw new IOException("cannot copy a large file to java.io.tmpdir: " + e.getMessage(), e);
        }
    }

    long size() throws IOException {
        return head.length + (tail == null ? 0 : tail.size());
    }

    /** Returns git's name for the content. */
    String id() throws IOException {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-1");
            digest.update(("blob " + size() + "\0").getBytes(US_ASCII));
            OutputStream sink = new DigestOutputStream(OutputStream.nullOutputStream(), digest);
            sink.write(head);
            rest().transferTo(sink);
            return HexFormat.of().formatHex(digest.digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java has SHA-1", e);
        }
    }

    /** Returns the bytes, one to a character, or empty if they are binary or too many to compare. */
    Optional<String> text() {
        if (tail != null) {
            return Optional.empty();
        }
        return Optional.of(new String(head, ISO_8859_1))
                .filter(text -> text.indexOf(0) < 0)
                .filter(text -> text.chars().filter(c -> c == '\n').count() <= MOST_LINES);
    }

    /** Returns the content for its last use. */
    InputStream drain() throws IOException {
        return new SequenceInputStream(new ByteArrayInputStream(head), rest());
    }

    private InputStream rest() throws IOException {
        return tail == null ? InputStream.nullInputStream() : Channels.newInputStream(tail.position(0));
    }

    @Override
    public void close() throws IOException {
        if (tail != null) {
            tail.close();
        }
    }
}
