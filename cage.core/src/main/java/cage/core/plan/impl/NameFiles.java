package cage.core.plan.impl;

import cage.api.SandboxPolicy;
import cage.api.User;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Generates the files that name users and machines. Their paths start at the root, with no slash. */
final class NameFiles {
    /** The accounts that distributions create on every machine, and that programs look up by name. */
    private static final String CONVENTIONAL =
            " adm audio backup bin cdrom daemon dialout dip disk fax floppy ftp games"
                    + " irc kmem list lock lp mail man news operator plugdev proxy sasl shadow src staff sudo sync sys tape tty"
                    + " users utmp uucp video voice wheel www-data ";

    /** Only an id up to this one is fixed by a distribution. */
    private static final int LAST_FIXED_ID = 100;

    private record Accounts(String users, String groups) {}

    private static volatile @Nullable Accounts conventional;
    private static volatile @Nullable Map<String, String> defaults;

    private NameFiles() {}

    /** Returns those of the default root under the default policy, which its prepared tree holds. */
    static Map<String, String> defaults() throws IOException {
        Map<String, String> files = defaults;
        if (files == null) {
            files = ofDefaultRoot(SandboxPolicy.defaults());
            // The same in every sandbox, so that it tells nothing. It spells "cage sandbox id!" in ASCII.
            files.put("etc/machine-id", "636167652073616e64626f7820696421\n");
            // A mount point for the host's. To a resolver, an empty one is the same as none.
            files.put("etc/resolv.conf", "");
            defaults = files;
        }
        return files;
    }

    static Map<String, String> ofDefaultRoot(SandboxPolicy policy) throws IOException {
        Map<String, String> files = of(policy, conventional());
        files.put("etc/hostname", policy.hostname() + "\n");
        return files;
    }

    static Map<String, String> ofGivenRoot(SandboxPolicy policy) throws IOException {
        return of(policy, new Accounts("", ""));
    }

    /** Returns those that name machines. */
    static Map<String, String> ofHosts(SandboxPolicy policy) throws IOException {
        Map<String, String> files = new TreeMap<>();
        files.put("etc/hostname", policy.hostname() + "\n");
        files.put("etc/hosts", hosts(policy));
        return files;
    }

    /** Returns the default root's two files of accounts, for a command with these ids and this home. */
    static Map<String, String> accountsOf(User user, String home) throws IOException {
        return accountsOf(user, home, conventional());
    }

    private static Accounts conventional() throws IOException {
        Accounts accounts = conventional;
        if (accounts == null) {
            accounts = new Accounts(conventionalIn("/etc/passwd", true), conventionalIn("/etc/group", false));
            conventional = accounts;
        }
        return accounts;
    }

    /** The first line with an id gives its name, so the command's own comes before the conventional ones. */
    private static Map<String, String> accountsOf(User user, String home, Accounts more) {
        Map<String, String> files = new TreeMap<>();
        files.put(
                "etc/passwd",
                (user.uid() == 0 ? "root" : "root:x:0:0:root:/:/bin/false\nsandbox") + ":x:" + user + ":sandbox:" + home
                        + ":/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n" + more.users());
        files.put(
                "etc/group",
                "root:x:0:\n" + (user.gid() == 0 ? "" : "sandbox:x:" + user.gid() + ":\n") + "nogroup:x:65534:\n"
                        + more.groups());
        return files;
    }

    private static Map<String, String> of(SandboxPolicy policy, Accounts more) throws IOException {
        Map<String, String> files = accountsOf(policy.user(), MountTable.HOME, more);
        files.put("etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
        files.put("etc/hosts", hosts(policy));
        return files;
    }

    private static String hosts(SandboxPolicy policy) throws IOException {
        return "127.0.0.1 localhost\n127.0.0.1 " + policy.hostname() + "\n::1 localhost ip6-localhost\n"
                + (policy.network().mode().equals("host") ? read("/etc/hosts") : "");
    }

    /** Of the host's line only the name and the ids are kept. */
    private static String conventionalIn(String file, boolean users) throws IOException {
        StringBuilder lines = new StringBuilder();
        for (String line : read(file).split("\n", 0)) {
            String[] fields = line.split(":", -1);
            if (fields.length > 3 && CONVENTIONAL.contains(" " + fields[0] + " ") && isFixed(fields[2])) {
                lines.append(fields[0] + ":x:" + fields[2] + ":");
                lines.append(users ? fields[3] + ":" + fields[0] + ":/:/bin/false\n" : "\n");
            }
        }
        return lines.toString();
    }

    private static boolean isFixed(String id) {
        try {
            return Integer.parseInt(id) > 0 && Integer.parseInt(id) <= LAST_FIXED_ID;
        } catch (NumberFormatException e) {
            return false;
        }
    }

    private static String read(String path) throws IOException {
        File file = new File(path);
        if (!file.canRead()) {
            return ""; // then the host finds no name in it either
        }
        try (InputStream in = new FileInputStream(file)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8).replace("\0", "");
        }
    }
}
