package cage.core.plan.impl;

import cage.api.SandboxException;
import cage.api.Text;
import cage.core.spi.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The certificates in a file. Launches share those of a file that has not changed. */
final class TrustFile {
    static final int LONGEST = 2 << 20;

    /** Of the files that are remembered, together. */
    private static final int MOST_BYTES = 4 << 20;

    /** What is remembered beside a file's content, roughly. */
    private static final int OVERHEAD = 1 << 10;

    /** File systems count time in steps, so a file that changed this lately may change again with the same stamp. */
    private static final long SETTLING_MILLIS = 2000;

    /** By inode, size and time of change. The first was used longest ago. */
    private static final Map<Map<String, Object>, TrustFile> KNOWN = new LinkedHashMap<>(16, 0.75f, true);

    private final byte[] content;
    private @Nullable String bundle;
    private @Nullable Map<String, byte[]> keyStore;

    TrustFile(byte[] content) {
        this.content = content;
    }

    /**
     * Takes what was a regular file a moment ago, and returns null if it cannot be read.
     *
     * @throws SandboxException if it does not open in time
     */
    static @Nullable TrustFile read(Path path, Duration patience) throws SandboxException {
        Map<String, Object> stamp = stampOf(path);
        synchronized (KNOWN) {
            TrustFile known = KNOWN.get(stamp);
            if (known != null) {
                return known;
            }
        }
        boolean settled = stamp.get("ctime") instanceof FileTime changed
                && changed.toMillis() < System.currentTimeMillis() - SETTLING_MILLIS;
        TrustFile file = load(path, patience);
        if (file != null && settled && stamp.equals(stampOf(path))) {
            remember(stamp, file);
        }
        return file;
    }

    int size() {
        return content.length;
    }

    /** Returns those in PEM. */
    synchronized String bundle() {
        if (bundle == null) {
            bundle = TrustFormats.certificatesIn(content);
        }
        return bundle;
    }

    /** Returns those of a JDK's store, by their aliases. */
    synchronized Map<String, byte[]> keyStore() {
        if (keyStore == null) {
            keyStore = TrustFormats.entriesOf(content);
        }
        return keyStore;
    }

    /** Java cannot open without blocking, and another sandbox can swap a FIFO in. So a thread that can be left opens. */
    private static @Nullable TrustFile load(Path path, Duration patience) throws SandboxException {
        CompletableFuture<TrustFile> loaded = new CompletableFuture<>();
        Thread reader = Threads.daemon("trust", () -> {
            try (InputStream in = Files.newInputStream(path, LinkOption.NOFOLLOW_LINKS)) {
                loaded.complete(new TrustFile(in.readNBytes(LONGEST)));
            } catch (IOException e) {
                loaded.completeExceptionally(e);
            }
        });
        Threads.start(reader);
        if (!Threads.await(loaded, patience)) {
            reader.interrupt();
            throw new SandboxException("the store of certificates " + Text.path(path)
                    + " does not open; a running program may have replaced it by a FIFO");
        }
        Threads.join(reader);
        return loaded.isCompletedExceptionally() ? null : loaded.join();
    }

    private static Map<String, Object> stampOf(Path path) {
        try {
            return Files.readAttributes(path, "unix:dev,ino,size,ctime,lastModifiedTime", LinkOption.NOFOLLOW_LINKS);
        } catch (IOException e) {
            return Map.of();
        }
    }

    private static void remember(Map<String, Object> stamp, TrustFile file) {
        synchronized (KNOWN) {
            KNOWN.put(stamp, file);
            while (KNOWN.values().stream()
                            .mapToInt(known -> known.size() + OVERHEAD)
                            .sum()
                    > MOST_BYTES) {
                KNOWN.remove(KNOWN.keySet().iterator().next());
            }
        }
    }
}
