package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.core.wire.impl.Protocol;
import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Lays out a sandbox's root: the root's own mounts, what every sandbox has, then the policy's mounts. */
final class MountTable {
    static final String HOME = "/home/sandbox";
    static final String RESOLVER = "/etc/resolv.conf";
    static final String SHARED = "1777";

    private static final int MOST_MOUNTS = 900;

    private MountTable() {}

    /** Returns the entries in the order in which the init makes them. */
    static List<MountEntry> of(
            SandboxPolicy policy, Root root, Confinement confinement, Optional<FilteredNetwork> filtered)
            throws IOException {
        if (policy.mounts().size() > MOST_MOUNTS) {
            throw new SandboxException("a policy can have " + MOST_MOUNTS + " mounts, not "
                    + policy.mounts().size() + "; mount a folder that holds several");
        }
        List<MountEntry> entries = new ArrayList<>(root.entries(policy));
        filtered.ifPresent(network -> entries.add(network.resolver(root, confinement)));
        addDevices(entries);
        entries.addAll(FakeRoot.entries(policy));
        if (policy.mountProc()) {
            entries.addAll(confinement.proc(policy));
        }
        for (String folder : List.of("/tmp", "/var/tmp", "/dev/shm")) {
            entries.add(MountEntry.tmpfs(folder, SHARED, SandboxPolicy.DEFAULT_TMPFS_SIZE));
        }

        List<MountEntry> own = PolicyMounts.of(policy);
        for (MountEntry mount : own) {
            entries.removeIf(entry -> entry.isAtOrBeneath(mount.target()));
        }
        MountEntry home = MountEntry.tmpfs(HOME, "0700", SandboxPolicy.DEFAULT_TMPFS_SIZE);
        if (own.stream().noneMatch(mount -> displaces(mount, home))) {
            own.add(home);
            own.sort(Comparator.comparing(MountEntry::target));
        }
        entries.addAll(own);
        entries.addAll(PolicyMounts.guards(policy));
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

    /** An optional entry would not do: a given root may have the target, and the source may be a link into /proc. */
    static void addIfPresent(List<MountEntry> entries, String path) {
        if (new File(path).exists()) {
            entries.add(MountEntry.bind(HostPath.of(path), path, Protocol.ENTRY_READ_ONLY));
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
