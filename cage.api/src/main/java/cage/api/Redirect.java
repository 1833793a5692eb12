package cage.api;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where one of a command's three streams leads.
 *
 * <p>A file is opened with the caller's rights, before the command starts, and a folder is refused. The command can
 * seek and map a file that it reads, and cannot change it. It sees a pipe in place of a file that it writes, a socket or
 * anything else that it could not reopen as {@code /dev/stdout}. No launch waits for the other end of a FIFO.
 */
public final class Redirect {
    /** What a stream is. Compare with {@code equals}; later releases may add kinds. */
    public static final class Kind extends Named {
        /** See {@link Redirect#pipe()}. */
        public static final Kind PIPE = new Kind("pipe");

        /** See {@link Redirect#inherit()}. */
        public static final Kind INHERIT = new Kind("inherit");

        /** See {@link Redirect#discard()}. */
        public static final Kind DISCARD = new Kind("discard");

        /** See {@link Redirect#from(Path)}. */
        public static final Kind READ = new Kind("read");

        /** See {@link Redirect#to(Path)}. */
        public static final Kind WRITE = new Kind("write");

        /** See {@link Redirect#appendTo(Path)}. */
        public static final Kind APPEND = new Kind("append");

        /** See {@link Redirect#bytes(byte[])}. */
        public static final Kind BYTES = new Kind("bytes");

        /** See {@link Redirect#stdout()}. */
        public static final Kind STDOUT = new Kind("stdout");

        private Kind(String name) {
            super(name);
        }
    }

    private static final byte[] NO_BYTES = {};

    private final Kind kind;
    private final @Nullable HostPath file;
    private final byte[] content;

    private Redirect(Kind kind, @Nullable HostPath file, byte[] content) {
        this.kind = kind;
        this.file = file;
        this.content = content;
    }

    /** A pipe to the handle's stream. This is the default. */
    public static Redirect pipe() {
        return new Redirect(Kind.PIPE, null, NO_BYTES);
    }

    /** The JVM's own stream of the same number. */
    public static Redirect inherit() {
        return new Redirect(Kind.INHERIT, null, NO_BYTES);
    }

    /** {@code /dev/null}: empty as input, dropped as output. */
    public static Redirect discard() {
        return new Redirect(Kind.DISCARD, null, NO_BYTES);
    }

    /** For stdin: a host file. */
    public static Redirect from(Path file) {
        return new Redirect(Kind.READ, HostPath.of(file), NO_BYTES);
    }

    /** See {@link #from(Path)}. */
    public static Redirect from(String file) {
        return new Redirect(Kind.READ, HostPath.of(file), NO_BYTES);
    }

    /** For an output: a host file that is created or emptied. */
    public static Redirect to(Path file) {
        return new Redirect(Kind.WRITE, HostPath.of(file), NO_BYTES);
    }

    /** See {@link #to(Path)}. */
    public static Redirect to(String file) {
        return new Redirect(Kind.WRITE, HostPath.of(file), NO_BYTES);
    }

    /** For an output: the end of a host file, which is created if it is missing. */
    public static Redirect appendTo(Path file) {
        return new Redirect(Kind.APPEND, HostPath.of(file), NO_BYTES);
    }

    /** See {@link #appendTo(Path)}. */
    public static Redirect appendTo(String file) {
        return new Redirect(Kind.APPEND, HostPath.of(file), NO_BYTES);
    }

    /** For stdin: a copy of these bytes, then end-of-file. */
    public static Redirect bytes(byte[] content) {
        return new Redirect(Kind.BYTES, null, content.clone());
    }

    /** For stdin: this text as UTF-8, then end-of-file. */
    public static Redirect text(String content) {
        return new Redirect(Kind.BYTES, null, content.getBytes(StandardCharsets.UTF_8));
    }

    /** For stderr: wherever stdout leads, in the order written. */
    public static Redirect stdout() {
        return new Redirect(Kind.STDOUT, null, NO_BYTES);
    }

    /** Returns the kind. */
    public Kind kind() {
        return kind;
    }

    /** Returns the file, if this leads to one. */
    public Optional<HostPath> file() {
        return Optional.ofNullable(file);
    }

    /** Returns a read-only view of the given bytes; it is empty for any other kind. */
    public ByteBuffer content() {
        return ByteBuffer.wrap(content).asReadOnlyBuffer();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Redirect that
                && kind.equals(that.kind)
                && Objects.equals(file, that.file)
                && Arrays.equals(content, that.content);
    }

    @Override
    public int hashCode() {
        return Objects.hash(kind, file, Arrays.hashCode(content));
    }

    @Override
    public String toString() {
        return file == null ? kind.toString() : kind + " " + Text.printable(file.toString());
    }
}
