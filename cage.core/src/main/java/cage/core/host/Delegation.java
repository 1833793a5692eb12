package cage.core.host;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Finds the cgroup that is delegated to this JVM. A cgroup with processes cannot limit its children, and cage never
 * moves the caller, so only the parent of the JVM's own can serve. One further up belongs to whoever made those between,
 * as a desktop session's does.
 */
public final class Delegation {
    private static final String UNIFIED = "0::/";

    private Delegation() {}

    /** Returns the folder, if there is one and it can enforce every limit. */
    public static Optional<Path> find(Host host) {
        try {
            for (String line : Files.readAllLines(Path.of("/proc/self/cgroup"), StandardCharsets.ISO_8859_1)) {
                if (line.startsWith(UNIFIED) && line.length() > UNIFIED.length()) {
                    return above(Path.of("/sys/fs/cgroup", line.substring(UNIFIED.length())), host);
                }
            }
            return Optional.empty();
        } catch (IOException | InvalidPathException unreadable) {
            return Optional.empty();
        }
    }

    private static Optional<Path> above(Path own, Host host) throws IOException {
        Path parent = own.resolve("..").normalize();
        boolean usable = Files.isWritable(parent)
                && Files.isWritable(parent.resolve("cgroup.procs"))
                && Files.isWritable(parent.resolve("cgroup.subtree_control"))
                && isDelegated(parent, host.uid())
                && words(parent, "cgroup.controllers").containsAll(List.of("memory", "pids"))
                && words(parent, "cgroup.procs").isEmpty()
                // The mount may be of another cgroup namespace than the path.
                && words(own, "cgroup.procs").contains(Long.toString(host.pid()));
        return usable ? Optional.of(parent) : Optional.empty();
    }

    /** A manager hands a subtree over by changing its owner. Root owns them all, so there only systemd's mark tells. */
    private static boolean isDelegated(Path folder, long uid) throws IOException {
        if (ownerOf(folder) != uid) {
            return false;
        }
        return (uid != 0 && ownerOf(folder.resolve("..")) != uid)
                || (Files.readAttributes(folder, "user:*").get("delegate") instanceof byte[] mark
                        && new String(mark, StandardCharsets.US_ASCII).equals("1"));
    }

    private static long ownerOf(Path folder) throws IOException {
        return Integer.toUnsignedLong((Integer) Files.getAttribute(folder, "unix:uid"));
    }

    private static List<String> words(Path folder, String file) throws IOException {
        String text = Files.readString(folder.resolve(file)).strip();
        return text.isEmpty() ? List.of() : List.of(text.split("\\s+", 0));
    }
}
