package cage.api.classpath.impl;

import java.nio.file.Path;

/** A file or folder of the host that a JVM in a sandbox reads, and its path inside. */
public record ShownFile(Path source, String target) {
    /** Each takes a mount. A policy has room for 900, and some are left for the caller's own. */
    public static final int MOST = 850;
}
