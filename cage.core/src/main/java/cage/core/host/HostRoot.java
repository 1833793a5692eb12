package cage.core.host;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * The machine's own root, as the JVM's user namespace sees it. An id that is not mapped there looks like every other
 * such id, so a comparison errs on the safe side.
 */
public record HostRoot(long uid, long gid, boolean hasThisJvmInItsGroup) {
    private static volatile @Nullable HostRoot current;

    public static HostRoot current() throws IOException {
        HostRoot root = current;
        if (root == null) {
            long gid = idOfProc("unix:gid");
            root = new HostRoot(idOfProc("unix:uid"), gid, gid == Host.current().gid() || isInGroup(gid));
            current = root;
        }
        return root;
    }

    private static long idOfProc(String attribute) throws IOException {
        return Integer.toUnsignedLong((int) Files.getAttribute(Path.of("/proc"), attribute));
    }

    private static boolean isInGroup(long gid) throws IOException {
        try (InputStream in = new FileInputStream("/proc/self/status")) {
            String status = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
            int start = status.indexOf("\nGroups:") + 1;
            String groups = status.substring(start, status.indexOf('\n', start)).replace('\t', ' ') + " ";
            return groups.contains(" " + gid + " ");
        }
    }
}
