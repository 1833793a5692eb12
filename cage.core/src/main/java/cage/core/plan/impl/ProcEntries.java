package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.core.host.Host;
import cage.core.host.HostRoot;
import cage.core.wire.impl.Protocol;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.Stream;

/** Lays out {@code /proc}: the kernel's, with covers on what tells one host from another. */
final class ProcEntries {
    /** Each that exists costs a mount, so this leaves out what all machines of one model and kernel share. */
    private static final List<MountEntry> EMPTIED = emptied(
            // How it was booted and set up.
            "cmdline bootconfig modules kallsyms",
            // Its disks, volumes and file servers.
            "partitions diskstats swaps mdstat mtd scsi fs spl sys/kernel/spl",
            // Its hardware.
            "interrupts asound bus driver",
            // The names of the caller's keys.
            "keys");

    /** What a namespace would answer for, and what lists the host's processes. */
    private static final List<MountEntry> WITHOUT_NAMESPACES = emptied(
            "self/net sys/net sysvipc self/cpuset self/mountstats",
            "locks key-users sched_debug timer_list",
            // The init fills these with the mounts under what is visible.
            "self/mounts self/mountinfo");

    // How a writable proc shuts out the init, and those of its children that have not yet executed a command.
    private static final String UNLISTED = "ptraceable";
    private static final String LISTED = "noaccess";

    private ProcEntries() {}

    /** For a sandbox with a PID namespace. */
    static List<MountEntry> ofOwn(SandboxPolicy policy) throws IOException {
        if (!policy.allowSyscalls().contains(SyscallGroup.NAMESPACES)) {
            return covered(ownProc(policy), policy);
        }
        // A nested user namespace needs its id maps written, and may mount a proc only where one has no cover. One
        // that lies hidden beneath the other will do.
        List<MountEntry> entries = new ArrayList<>();
        List<MountEntry> limits = shownLimits(policy);
        if (!limits.isEmpty()) {
            entries.add(writable("/proc/whole", UNLISTED));
        }
        entries.add(writable("/proc", UNLISTED));
        entries.addAll(limits);
        return entries;
    }

    /** For a sandbox that shares the caller's pids. */
    static List<MountEntry> ofHost(SandboxPolicy policy) throws IOException {
        return covered(MountEntry.bind(HostPath.of("/proc"), "/proc", Protocol.ENTRY_READ_ONLY), policy);
    }

    /** For a sandbox without namespaces. Its init opens the host's files for it, and no other process's. */
    static List<MountEntry> ofSupervised(SandboxPolicy policy) throws IOException {
        List<MountEntry> entries =
                covered(MountEntry.special(Protocol.MOUNT_PROC, "/proc", Protocol.ENTRY_READ_ONLY), policy);
        entries.addAll(WITHOUT_NAMESPACES);
        entries.add(MountEntry.cover("/proc/sys/kernel/domainname", "(none)\n"));
        entries.add(MountEntry.cover("/proc/self/cgroup", "0::/\n"));
        entries.add(MountEntry.cover("/proc/sys/kernel/hostname", policy.hostname() + "\n"));
        return entries;
    }

    private static List<MountEntry> emptied(String... lists) {
        return Stream.of(lists)
                .flatMap(names -> Stream.of(names.split(" ", 0)))
                .map(name -> MountEntry.cover("/proc/" + name, ""))
                .toList();
    }

    private static List<MountEntry> covered(MountEntry proc, SandboxPolicy policy) throws IOException {
        List<MountEntry> entries = new ArrayList<>(List.of(proc));
        entries.addAll(EMPTIED);
        entries.add(MountEntry.cover("/proc/sys/kernel/random/boot_id", bootId() + "\n"));
        entries.addAll(shownLimits(policy));
        return entries;
    }

    /** Returns the covers that make the machine seem as small as the policy's limits. */
    private static List<MountEntry> shownLimits(SandboxPolicy policy) throws IOException {
        List<MountEntry> entries = new ArrayList<>(MemoryView.of(policy));
        if (!policy.cpus().isEmpty()) {
            entries.add(ProcessorView.ofProc(policy.cpus()));
        }
        return entries;
    }

    /** Programs name their threads by writing to {@code comm}, and the kernel cannot open that file alone. */
    private static MountEntry ownProc(SandboxPolicy policy) throws IOException {
        Host host = Host.current();
        Identity identity = Identity.of(policy, host);
        HostRoot root = HostRoot.current();
        if (root.uid() == identity.hostUid() || (host.hasTerminal() && !policy.newSession() && hasAutogroups())) {
            return MountEntry.special(Protocol.MOUNT_PROC, "/proc", Protocol.ENTRY_READ_ONLY);
        }
        // The first way does not hold for members of root's group.
        boolean inRootsGroup = host.isRoot() ? root.gid() == identity.hostGid() : root.hasThisJvmInItsGroup();
        return writable("/proc", inRootsGroup ? UNLISTED : LISTED);
    }

    private static MountEntry writable(String target, String hiding) {
        return new MountEntry(Protocol.MOUNT_PROC, 0, null, hiding, target, 0);
    }

    /** Then a command in the caller's session could renice all of that session. */
    private static boolean hasAutogroups() throws IOException {
        File setting = new File("/proc/sys/kernel/sched_autogroup_enabled");
        if (!setting.canRead()) {
            return new File("/proc/self/autogroup").exists();
        }
        try (InputStream in = new FileInputStream(setting)) {
            return in.read() != '0';
        }
    }

    /** A random UUID. It is no secret, and {@link UUID#randomUUID} would load the security providers. */
    private static UUID bootId() {
        SplittableRandom random = new SplittableRandom();
        long version4 = (random.nextLong() & ~0xF000L) | 0x4000L;
        long variant2 = (random.nextLong() >>> 2) | Long.MIN_VALUE;
        return new UUID(version4, variant2);
    }
}
