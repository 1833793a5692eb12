package cage.core.host;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The PID namespace of this JVM. */
public final class PidNamespace {
    /** The kernel gives the machine's own namespace a fixed number. */
    private static final Path FIRST = Path.of("pid:[4026531836]");

    private PidNamespace() {}

    /** Returns whether it is a container's, whose PID 1 can be any program and may collect no orphan. */
    public static boolean isNested() throws IOException {
        return !Files.readSymbolicLink(Path.of("/proc/self/ns/pid")).equals(FIRST);
    }
}
