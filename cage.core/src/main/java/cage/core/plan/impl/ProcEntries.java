package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.Stream;

/** Lays out {@code /proc}: the kernel's, with covers on what tells one host from another. */
final class ProcEntries {
    /** Each that exists costs a mount, so this leaves out what all machines of one model and kernel share. */
    private static final List<MountEntry> EMPTIED = Stream.of(
                    // How it was booted and set up.
                    "cmdline bootconfig modules kallsyms",
                    // Its disks, volumes and file servers.
                    "partitions diskstats swaps mdstat mtd scsi fs spl sys/kernel/spl",
                    // Its hardware.
                    "interrupts asound bus driver",
                    // The names of the caller's keys.
                    "keys")
            .flatMap(names -> Stream.of(names.split(" ", 0)))
            .map(name -> MountEntry.cover("/proc/" + name, ""))
            .toList();

    private ProcEntries() {}

    static List<MountEntry> of(SandboxPolicy policy) throws IOException {
        if (!policy.mountProc()) {
            return List.of();
        }
        List<MountEntry> entries = new ArrayList<>();
        List<MountEntry> memory = MemoryView.of(policy);
        if (policy.pidNamespace() && policy.allowSyscalls().contains(SyscallGroup.NAMESPACES)) {
            // A nested user namespace needs its id maps written, and may mount a proc only where one has no cover.
            // One that lies hidden beneath the other will do.
            if (!memory.isEmpty()) {
                entries.add(MountEntry.special(Protocol.MOUNT_PROC, "/proc/whole", 0));
            }
            entries.add(MountEntry.special(Protocol.MOUNT_PROC, "/proc", 0));
        } else {
            entries.add(
                    policy.pidNamespace()
                            ? MountEntry.special(Protocol.MOUNT_PROC, "/proc", Protocol.ENTRY_READ_ONLY)
                            : MountEntry.bind(HostPath.of("/proc"), "/proc", Protocol.ENTRY_READ_ONLY));
            entries.addAll(EMPTIED);
            entries.add(MountEntry.cover("/proc/sys/kernel/random/boot_id", bootId() + "\n"));
        }
        entries.addAll(memory);
        return entries;
    }

    /** A random UUID. It is no secret, and {@link UUID#randomUUID} would load the security providers. */
    private static UUID bootId() {
        SplittableRandom random = new SplittableRandom();
        long version4 = (random.nextLong() & ~0xF000L) | 0x4000L;
        long variant2 = (random.nextLong() >>> 2) | Long.MIN_VALUE;
        return new UUID(version4, variant2);
    }
}
