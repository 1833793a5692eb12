package cage.core.spi;

import cage.api.HostPath;
import cage.api.SandboxException;
import cage.api.Text;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a driver opens for one of a command's streams. */
public record StreamSource(Kind kind, @Nullable HostPath file) {
    /** What a command has unless it says otherwise. */
    public static final List<StreamSource> PIPES = Collections.nCopies(3, new StreamSource(Kind.PIPE, null));

    /** The helper knows these by their order. */
    public enum Kind {
        /** Nothing: the init provides the stream. */
        NONE,
        /** A new pipe. */
        PIPE,
        /** The JVM's descriptor of the same number. */
        INHERIT,
        /** A file to read. Like the others, it is opened without waiting for a FIFO's other end. */
        READ,
        /**
         * A file to write, created if it is missing, and not emptied. On ENXIO, as from a FIFO without a reader, it is
         * opened with O_PATH for the init to try again.
         */
        WRITE,
        /** Like {@link #WRITE}, to append to. */
        APPEND
    }

    /** Returns the file's path, or no bytes. */
    public byte[] path() {
        return file == null ? new byte[0] : file.toBytes();
    }

    /** Returns the exception for a failure to open this as the given stream. */
    public SandboxException failure(int stream, int errno) {
        String subject =
                file == null ? "a " + (kind == Kind.PIPE ? "pipe" : "stream") : Text.printable(file.toString());
        return new SandboxException("open " + subject + " as " + name(stream) + ": " + Errno.describe(errno));
    }

    /** Returns "stdin", "stdout" or "stderr". */
    public static String name(int stream) {
        return List.of("stdin", "stdout", "stderr").get(stream);
    }
}
