package cage.core.host;

import cage.api.SandboxException;
import cage.api.SandboxUnavailableException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What does not change about this JVM and its machine.
 *
 * @param hasTerminal whether the JVM has a controlling terminal
 */
public record Host(
        Architecture architecture, long pid, long uid, long gid, IdRanges uids, IdRanges gids, boolean hasTerminal) {
    private static final String ALL_IDS = "0 0 4294967295";

    private static volatile @Nullable Host current;

    /** Returns this JVM's, or says why no sandbox can run here. */
    public static Host current() throws SandboxException {
        Host host = current;
        if (host == null) {
            host = read();
            current = host;
        }
        return host;
    }

    /** Root of a user namespace that has no other uid can give none to a command, and counts as an ordinary user. */
    public boolean isRoot() {
        return uid == 0 && uids.size() > 1;
    }

    private static Host read() throws SandboxException {
        String system = System.getProperty("os.name", "");
        Optional<Architecture> architecture = Architecture.current();
        if (!system.equals("Linux") || architecture.isEmpty()) {
            throw new SandboxUnavailableException("cage runs sandboxes on Linux, on x86-64 and aarch64; this is "
                    + system + " on " + System.getProperty("os.arch"));
        }
        try {
            String status = readSelf("status");
            return new Host(
                    architecture.get(),
                    ProcessHandle.current().pid(),
                    effectiveId(status, "\nUid:"),
                    effectiveId(status, "\nGid:"),
                    readIds("uid_map"),
                    readIds("gid_map"),
                    namesTerminal(readSelf("stat")));
        } catch (IOException e) {
            throw new SandboxUnavailableException("cannot read " + e.getMessage() + "; cage needs a mounted /proc", e);
        }
    }

    /** A kernel without user namespaces has no maps, and every id exists there. */
    private static IdRanges readIds(String map) throws IOException {
        return IdRanges.parse(Files.notExists(Path.of("/proc/self", map)) ? ALL_IDS : readSelf(map));
    }

    private static long effectiveId(String status, String key) {
        return Long.parseLong(status.substring(status.indexOf(key)).split("\t", 4)[2]);
    }

    /** The program's name, in brackets, may hold anything. Then come the state, parent, group, session and terminal. */
    private static boolean namesTerminal(String stat) {
        return !stat.substring(stat.lastIndexOf(')')).split(" ", 7)[5].equals("0");
    }

    private static String readSelf(String file) throws IOException {
        try (InputStream in = new FileInputStream("/proc/self/" + file)) {
            return new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
    }
}
