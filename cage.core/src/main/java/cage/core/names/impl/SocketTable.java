package cage.core.names.impl;

import cage.api.SandboxException;
import cage.core.host.Host;
import cage.core.wire.impl.Names;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** The names under this user's prefix in {@code /proc/net/unix}. Anyone can bind one, so they are only candidates. */
final class SocketTable {
    private static final String LISTENING = "00010000";
    private static final int FLAGS_COLUMN = 3;
    private static final int INODE_COLUMN = 6;

    private final Map<String, String> nameBySocket = new HashMap<>();

    /** A read can skip a socket while others close. A sandbox has two, and either one names it. */
    SocketTable() throws IOException {
        String prefix = " @" + Names.address("");
        for (String line : read("/proc/net/unix").split("\n", -1)) {
            int at = line.indexOf(prefix);
            String[] columns = at < 0 ? new String[0] : line.substring(0, at).split(" +", -1);
            if (columns.length == INODE_COLUMN + 1 && columns[FLAGS_COLUMN].equals(LISTENING)) {
                int end = line.length() - (line.endsWith(Names.INFO_SUFFIX) ? Names.INFO_SUFFIX.length() : 0);
                String name = line.substring(at + prefix.length(), end < at + prefix.length() ? line.length() : end);
                if (Names.isValid(name)) {
                    nameBySocket.put("socket:[" + columns[INODE_COLUMN] + "]", name);
                }
            }
        }
    }

    List<String> names() {
        return List.copyOf(new TreeSet<>(nameBySocket.values()));
    }

    /**
     * Finds this user's inits that hold the given names, without connecting to them. That is for a sandbox whose info
     * socket is full: asking its name socket would in time fill the backlog that a kill needs.
     */
    Map<String, Integer> holdersOf(Set<String> names) throws SandboxException {
        Map<String, Integer> holders = new HashMap<>();
        String owner = "\nUid:\t" + Host.current().uid() + "\t";
        for (String pid : Objects.requireNonNullElse(new File("/proc").list(), new String[0])) {
            if (holders.size() == names.size()) {
                break;
            }
            try {
                String holder =
                        Character.isDigit(pid.charAt(0)) && isCalled(pid, "cage-init") ? wardenOrSelf(pid) : null;
                if (holder != null && read("/proc/" + holder + "/status").contains(owner)) {
                    nameHeldBy(holder)
                            .filter(names::contains)
                            .ifPresent(name -> holders.put(name, Integer.parseInt(pid)));
                }
            } catch (IOException | java.nio.file.DirectoryIteratorException e) {
                // It has exited, or is not ours to look into.
            }
        }
        return holders;
    }

    private static boolean isCalled(String pid, String name) throws IOException {
        return read("/proc/" + pid + "/comm").equals(name + "\n");
    }

    /** A warden has its init's descriptors, and stays the caller where a root caller's init does not. */
    static String wardenOrSelf(String init) throws IOException {
        String parent =
                read("/proc/" + init + "/status").split("\nPPid:\t", 2)[1].split("\n", 2)[0];
        return new File("/proc", parent).canRead() && isCalled(parent, "cage-warden") ? parent : init;
    }

    private Optional<String> nameHeldBy(String pid) throws IOException {
        try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(Path.of("/proc", pid, "fd"))) {
            for (Path descriptor : descriptors) {
                String name =
                        nameBySocket.get(Files.readSymbolicLink(descriptor).toString());
                if (name != null) {
                    return Optional.of(name);
                }
            }
        }
        return Optional.empty();
    }

    static String read(String file) throws IOException {
        try (InputStream in = new FileInputStream(file)) {
            return new String(in.readAllBytes(), StandardCharsets.ISO_8859_1);
        }
    }
}
