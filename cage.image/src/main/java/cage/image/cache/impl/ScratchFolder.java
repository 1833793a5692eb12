package cage.image.cache.impl;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** One pull's folder in the cache. It is made only if it is asked for, so a read-only cache need not make it. */
public final class ScratchFolder implements Closeable {
    private final WorkArea work;
    private WorkArea.@Nullable Bench bench;

    ScratchFolder(WorkArea work) {
        this.work = work;
    }

    public synchronized Path folder() throws IOException {
        if (bench == null) {
            bench = work.takeNew();
        }
        // Unpacking needs the folder around it too.
        return Files.createDirectories(bench.folder().resolve("scratch"));
    }

    @Override
    public synchronized void close() throws IOException {
        if (bench != null) {
            bench.close();
        }
    }
}
