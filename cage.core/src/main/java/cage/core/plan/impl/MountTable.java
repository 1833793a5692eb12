package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.Mount;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.api.User;
import cage.core.wire.impl.Protocol;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lays out a sandbox's root: the host's programs or a given root, what every sandbox has, then the policy's mounts. */
final class MountTable {
    static final String HOME = "/home/sandbox";

    private static final int MOST_MOUNTS = 900;
    private static final String SHARED = "1777";

    private MountTable() {}

    /** Returns the entries in the order in which the init makes them. */
    static List<MountEntry> of(SandboxPolicy policy, @Nullable HostPath root) throws IOException {
        if (policy.mounts().size() > MOST_MOUNTS) {
            throw new SandboxException("a policy can have " + MOST_MOUNTS + " mounts, not "
                    + policy.mounts().size() + "; mount a folder that holds several");
        }
        List<MountEntry> entries = new ArrayList<>();
        if (root == null) {
            entries.addAll(HostPrograms.entries());
            if (policy.mountProc()) {
                entries.add(MountEntry.link("/etc/mtab", "../proc/self/mounts"));
            }
        } else {
            boolean unpacked = !root.equals(policy.rootfs().orElse(root));
            int cached = unpacked && Files.exists(root.toPath().resolveSibling("root.use")) ? Protocol.ENTRY_CACHED : 0;
            entries.add(MountEntry.bind(root, "", Protocol.ENTRY_READ_ONLY | Protocol.ENTRY_CALLERS | cached));
            // The given root's own /dev may hold anything.
            entries.add(new MountEntry(Protocol.MOUNT_TMPFS, Protocol.ENTRY_READ_ONLY, null, "0755", "/dev", 1 << 20));
        }
        addNames(entries, policy, root);
        addDevices(entries);
        entries.addAll(ProcEntries.of(policy));
        for (String folder : List.of("/tmp", "/var/tmp", "/dev/shm")) {
            entries.add(MountEntry.tmpfs(folder, SHARED, SandboxPolicy.DEFAULT_TMPFS_SIZE));
        }

        List<MountEntry> own = ownEntries(policy);
        for (MountEntry mount : own) {
            entries.removeIf(entry -> entry.isAtOrBeneath(mount.target()));
        }
        MountEntry home = MountEntry.tmpfs(HOME, "0700", SandboxPolicy.DEFAULT_TMPFS_SIZE);
        if (own.stream().noneMatch(mount -> displaces(mount, home))) {
            own.add(home);
            own.sort(Comparator.comparing(MountEntry::target));
        }
        entries.addAll(own);
        if (policy.allowSyscalls().contains(SyscallGroup.NAMESPACES)) {
            entries.replaceAll(entry -> entry.with(Protocol.ENTRY_MOUNTABLE));
        }
        return entries;
    }

    /** The home needs a mount point, and none is ever made in a writable folder of the host. */
    private static boolean displaces(MountEntry mount, MountEntry home) {
        boolean writable = mount.host() != null && (mount.flags() & Protocol.ENTRY_READ_ONLY) == 0;
        return mount.target().equals(HOME) || (writable && home.isAtOrBeneath(mount.target()));
    }

    private static List<MountEntry> ownEntries(SandboxPolicy policy) {
        List<MountEntry> entries = new ArrayList<>();
        int layer = 0;
        for (Mount mount : policy.mounts()) {
            HostPath source = mount.source().orElse(null);
            if (source == null) {
                entries.add(
                        MountEntry.tmpfs(mount.target(), SHARED, mount.size().orElseThrow()));
            } else if (mount.kind().equals(Mount.Kind.COPY_ON_WRITE)) {
                entries.add(new MountEntry(
                        Protocol.MOUNT_OVERLAY, Protocol.ENTRY_CALLERS, source, "", mount.target(), layer++));
            } else {
                int readOnly = mount.kind().equals(Mount.Kind.WRITABLE) ? 0 : Protocol.ENTRY_READ_ONLY;
                entries.add(MountEntry.bind(source, mount.target(), Protocol.ENTRY_CALLERS | readOnly));
            }
        }
        return entries;
    }

    private static void addNames(List<MountEntry> entries, SandboxPolicy policy, @Nullable HostPath root)
            throws IOException {
        User user = policy.user();
        String passwd = (user.uid() == 0 ? "root" : "root:x:0:0:root:/:/bin/false\nsandbox") + ":x:" + user
                + ":sandbox:" + HOME + ":/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n";
        String group =
                "root:x:0:\n" + (user.gid() == 0 ? "" : "sandbox:x:" + user.gid() + ":\n") + "nogroup:x:65534:\n";
        entries.add(MountEntry.file("/etc/passwd", passwd));
        entries.add(MountEntry.file("/etc/group", group));
        entries.add(MountEntry.file("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n"));
        String hosts = "127.0.0.1 localhost\n127.0.0.1 " + policy.hostname() + "\n::1 localhost ip6-localhost\n";
        if (policy.network().mode().equals("host")) {
            hosts += hostsOfHost();
            addIfPresent(entries, "/etc/resolv.conf");
            if (root != null && !TrustStores.hasOne(root.toPath())) {
                addIfPresent(entries, "/etc/ssl/certs/ca-certificates.crt");
            }
        }
        entries.add(MountEntry.file("/etc/hosts", hosts));
    }

    /** An optional entry would not do: a given root may have the target, and the source may be a link into /proc. */
    private static void addIfPresent(List<MountEntry> entries, String path) {
        if (new File(path).exists()) {
            entries.add(MountEntry.bind(HostPath.of(path), path, Protocol.ENTRY_READ_ONLY));
        }
    }

    private static String hostsOfHost() throws IOException {
        File hosts = new File("/etc/hosts");
        if (!hosts.canRead()) {
            return ""; // then the host resolves no name through it either
        }
        try (InputStream in = new FileInputStream(hosts)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8).replace("\0", "");
        }
    }

    private static void addDevices(List<MountEntry> entries) {
        for (String name : List.of("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")) {
            entries.add(MountEntry.bind(
                    HostPath.of(name),
                    name,
                    Protocol.ENTRY_DEVICE | Protocol.ENTRY_READ_ONLY | Protocol.ENTRY_OPTIONAL));
        }
        entries.add(MountEntry.special(Protocol.MOUNT_DEVPTS, "/dev/pts", 0));
        entries.add(MountEntry.link("/dev/ptmx", "pts/ptmx"));
        entries.add(MountEntry.link("/dev/fd", "/proc/self/fd"));
        entries.add(MountEntry.link("/dev/stdin", "/proc/self/fd/0"));
        entries.add(MountEntry.link("/dev/stdout", "/proc/self/fd/1"));
        entries.add(MountEntry.link("/dev/stderr", "/proc/self/fd/2"));
    }
}
