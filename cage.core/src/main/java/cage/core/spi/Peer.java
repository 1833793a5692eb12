package cage.core.spi;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.osgi.annotation.versioning.ProviderType;

/** A connection to an abstract socket. */
@ProviderType
public interface Peer extends Closeable {
    /** A reply is cut after this many bytes. */
    int LONGEST_REPLY = 128 << 10;

    /** Returns the pid that the kernel recorded for whoever listens, or 0 if it is not visible from here. */
    int pid();

    /** Returns the uid that the kernel recorded for whoever listens. */
    long uid();

    /** Returns all that the peer sent before it closed, or empty if it has not closed in time. Can be called again. */
    Optional<byte[]> reply(Duration timeout) throws IOException;

    @Override
    void close();
}
