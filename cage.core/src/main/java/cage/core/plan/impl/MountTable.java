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
        filtered.ifPresent(network -> entries.add(network.resolver(policy, root, confinement)));
        addDevices(entries);
        if (!policy.cpus().isEmpty()) {
            entries.addAll(ProcessorView.ofSys(policy.cpus(), root));
        }
        entries.addAll(FakeRoot.entries(policy));
        if (policy.mountProc()) {
            entries.addAll(confinement.proc(policy));
        }
        entries.addAll(root.privateFolder("/tmp", SHARED));
        entries.addAll(root.privateFolder("/var/tmp", SHARED));
        entries.add(MountEntry.tmpfs("/dev/shm", SHARED, SandboxPolicy.DEFAULT_TMPFS_SIZE));

        List<MountEntry> own = PolicyMounts.of(policy);
        for (MountEntry mount : own) {
            entries.removeIf(entry -> entry.isAtOrBeneath(mount.target()));
        }
        List<MountEntry> named = List.copyOf(own);
        for (MountEntry entry : root.workplaces()) {
            if (named.stream().noneMatch(mount -> displaces(mount, entry))) {
                own.add(entry);
            }
        }
        own.sort(Comparator.comparing(MountEntry::target));
        entries.addAll(own);
        entries.addAll(PolicyMounts.guards(policy));
        if (policy.allowSyscalls().contains(SyscallGroup.NAMESPACES)) {
            entries.replaceAll(entry -> entry.with(Protocol.ENTRY_MOUNTABLE));
        }
        if (policy.writableRoot()) {
            numberLayersOfRoot(entries);
        } else if (entries.get(0).target().isEmpty() && entries.get(0).has(Protocol.ENTRY_CACHED)) {
            markPointsInRoot(entries);
        }
        return entries;
    }

    /** They follow the copy-on-write folders, which can be kept without them. */
    private static void numberLayersOfRoot(List<MountEntry> entries) {
        int next = 0;
        for (MountEntry entry : entries) {
            next += entry.kind() == Protocol.MOUNT_OVERLAY && !entry.isLayerOfRoot() ? 1 : 0;
        }
        for (int i = 0; i < entries.size(); i++) {
            if (entries.get(i).isLayerOfRoot()) {
                entries.set(i, entries.get(i).numbered(next++));
            }
        }
    }

    private static void markPointsInRoot(List<MountEntry> entries) {
        List<String> marked = new ArrayList<>();
        for (int i = 1; i < entries.size(); i++) {
            MountEntry entry = entries.get(i);
            boolean inRoot = !entry.has(Protocol.ENTRY_COVER) && entry.replacesTarget();
            for (String target : marked) {
                inRoot &= !entry.isAtOrBeneath(target);
            }
            if (inRoot) {
                marked.add(entry.target());
                entries.set(i, entry.with(Protocol.ENTRY_IN_ROOT));
            }
        }
    }

    /** A workplace needs a mount point, and none is ever made in a writable folder of the host. */
    private static boolean displaces(MountEntry mount, MountEntry workplace) {
        if (!workplace.isAtOrBeneath(mount.target())) {
            return false;
        }
        if (workplace.kind() == Protocol.MOUNT_FOLDER) {
            return mount.host() != null;
        }
        boolean writable = mount.host() != null && !mount.has(Protocol.ENTRY_READ_ONLY);
        // Any mount hides what an image has there.
        boolean fromImage =
                workplace.kind() != Protocol.MOUNT_TMPFS || !workplace.target().equals(HOME);
        return writable || fromImage || mount.target().equals(workplace.target());
    }

    /** An optional entry would not do: a given root may have the target, and the source may be a link into /proc. */
    static void addIfPresent(List<MountEntry> entries, String path) {
        if (new File(path).exists()) {
            entries.add(MountEntry.bind(HostPath.of(path), path, Protocol.ENTRY_READ_ONLY));
        }
    }

    /** Hides a root's own {@code /dev}, which may hold anything. */
    static MountEntry emptyDevices() {
        return new MountEntry(Protocol.MOUNT_TMPFS, Protocol.ENTRY_READ_ONLY, null, "0755", "/dev", 1 << 20);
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
