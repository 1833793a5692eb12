package cage.core.cow.store.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.SandboxException;
import java.io.IOException;

/** Bounds a walk over what a program has left. */
public final class PathBudget {
    private static final int MAX_PATHS = 500_000;
    private static final int MAX_PATH_BYTES = 3_000;
    private static final int MAX_TOTAL_BYTES = 64 << 20;

    private int paths;
    private int totalBytes;

    /** Counts a path. It also stops a thread that was interrupted. */
    public void spend(String name) throws IOException {
        Failures.checkInterrupt();
        int bytes = name.getBytes(UTF_8).length;
        if (bytes > MAX_PATH_BYTES) {
            throw new SandboxException(
                    "a changed path is longer than " + MAX_PATH_BYTES + " bytes: " + name.substring(0, 100) + "...");
        }
        totalBytes += bytes;
        if (++paths > MAX_PATHS || totalBytes > MAX_TOTAL_BYTES) {
            throw new SandboxException("the program touched more than " + MAX_PATHS + " paths, or more than "
                    + (MAX_TOTAL_BYTES >> 20) + " MiB of them");
        }
    }
}
