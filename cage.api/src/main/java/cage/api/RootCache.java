package cage.api;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.ServiceLoader;
import java.util.function.LongConsumer;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Roots unpacked from tar files, keyed by their content. The module {@code cage.archive} provides it, as a service and
 * to {@link ServiceLoader}. A launcher uses it when a policy's root is a file.
 */
@ProviderType
public interface RootCache {
    /** One unpacked root. */
    @ProviderType
    interface Entry {
        /** Returns the SHA-256 of the archive, in hexadecimal. */
        String digest();

        /** Returns the archive that it was first unpacked from. */
        String source();

        /** Returns the root. */
        Path folder();

        /** Returns the size of its files in bytes. */
        long size();

        /** Returns when it was last asked for. */
        Instant lastUsed();
    }

    /**
     * Returns the root that an archive holds, and unpacks it unless that was done before. Safe under concurrent use.
     *
     * @param progress told on this thread, while unpacking, how many of the archive's bytes have been read
     * @throws java.io.InterruptedIOException if the thread is interrupted while it reads the archive; it stays so
     * @throws IOException if the archive is damaged, hostile or past a limit; nothing of it stays in the cache
     */
    Path unpack(Path archive, LongConsumer progress) throws IOException;

    /** Returns the unpacked roots. */
    List<Entry> list() throws IOException;

    /**
     * Removes the unpacked roots and returns them. A root is spared, and stays in {@link #list}, while a sandbox whose
     * policy names its archive runs or waits in a pool, whichever JVM started it.
     */
    List<Entry> clear() throws IOException;
}
