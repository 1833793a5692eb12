package cage.core.plan.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.api.User;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The users and groups that a given root has of its own. */
final class RootAccounts {
    static final List<String> FILES = List.of("/etc/passwd", "/etc/group");

    /**
     * A line of either file.
     *
     * @param gid a user's first group
     * @param home a user's
     */
    record Account(String name, int id, int gid, String home) {}

    /**
     * One of the two files.
     *
     * @param path free of links
     * @param bytes one character for each
     */
    private record Roll(String path, String bytes, List<Account> accounts) {
        Optional<Account> withId(int id) {
            return accounts.stream().filter(account -> account.id() == id).findFirst();
        }

        Optional<Account> named(String name) {
            return accounts.stream()
                    .filter(account -> account.name().equals(name))
                    .findFirst();
        }
    }

    private final Roll users;
    private final Roll groups;
    private final String root;

    /** @param root its name, for messages */
    RootAccounts(RootFiles files, String root) throws IOException {
        this.root = root;
        users = read(files, FILES.get(0));
        groups = read(files, FILES.get(1));
    }

    /** Reads {@code USER[:GROUP]} as Docker does. A name must be known, and a number need not. */
    User find(String setting) throws SandboxException {
        String[] parts = setting.split(":", 2);
        int uid = parts[0].isEmpty() ? 0 : idOf(parts[0], users, setting);
        if (parts.length == 2 && !parts[1].isEmpty()) {
            return User.of(uid, idOf(parts[1], groups, setting));
        }
        Optional<Account> account = users.named(parts[0]).or(() -> users.withId(uid));
        return User.of(uid, account.map(Account::gid).orElse(0));
    }

    Optional<Account> userWithId(int uid) {
        return users.withId(uid);
    }

    /** Returns the files again with a line for the policy's user and group, each unless it has one. */
    List<MountEntry> entriesFor(SandboxPolicy policy, String name, String home) {
        User user = policy.user();
        List<MountEntry> entries = new ArrayList<>();
        if (users.withId(user.uid()).isEmpty()) {
            String line = (user.uid() == 0 ? "root" : name) + ":x:" + user + "::" + home + ":/bin/sh\n";
            entries.add(withLine(users, line, policy));
        }
        if (groups.withId(user.gid()).isEmpty()) {
            entries.add(withLine(groups, (user.gid() == 0 ? "root" : "sandbox") + ":x:" + user.gid() + ":\n", policy));
        }
        return entries;
    }

    /** The first line with a name gives its id. */
    private static MountEntry withLine(Roll roll, String line, SandboxPolicy policy) {
        String bytes = new String(line.getBytes(UTF_8), ISO_8859_1) + roll.bytes();
        return MountEntry.file(roll.path(), bytes.getBytes(ISO_8859_1))
                .with(policy.writableRoot() ? Protocol.ENTRY_SEED : 0);
    }

    private int idOf(String word, Roll roll, String setting) throws SandboxException {
        if (number(word) >= 0) {
            return number(word);
        }
        return roll.named(word)
                .orElseThrow(() -> new SandboxException(Text.printable(root + " has the user " + Text.quoted(setting)
                        + ", and its " + roll.path() + " has no " + Text.quoted(word) + "; give numbers with user")))
                .id();
    }

    private static Roll read(RootFiles files, String name) throws IOException {
        String path = files.resolve(name);
        byte[] content = files.read(path);
        List<Account> accounts = new ArrayList<>();
        for (String line : new String(content, UTF_8).lines().toList()) {
            String[] fields = line.strip().split(":", -1);
            if (fields.length > 2 && !fields[0].startsWith("#") && number(fields[2]) >= 0) {
                int gid = fields.length > 3 ? Math.max(number(fields[3]), 0) : 0;
                accounts.add(new Account(fields[0], number(fields[2]), gid, fields.length > 5 ? fields[5] : ""));
            }
        }
        return new Roll(path, new String(content, ISO_8859_1), accounts);
    }

    /** Returns a negative number for what is no id. */
    private static int number(String word) {
        try {
            return Integer.parseInt(word);
        } catch (NumberFormatException e) {
            return -1;
        }
    }
}
