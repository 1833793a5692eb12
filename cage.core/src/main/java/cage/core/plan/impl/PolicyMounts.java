package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.Mount;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.core.system.impl.Homes;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Turns the mounts that a policy names into entries. */
final class PolicyMounts {
    private static final int TYPE = 0170000;
    private static final int CHARACTER_DEVICE = 0020000;
    private static final int BLOCK_DEVICE = 0060000;

    /** The devices that every sandbox has and that reach nothing, by their numbers. */
    private static final Map<Long, String> HARMLESS = Map.of(
            0x103L,
            "/dev/null",
            0x105L,
            "/dev/zero",
            0x107L,
            "/dev/full",
            0x108L,
            "/dev/random",
            0x109L,
            "/dev/urandom");

    private PolicyMounts() {}

    static List<MountEntry> of(SandboxPolicy policy) throws IOException {
        List<MountEntry> entries = new ArrayList<>();
        int layer = 0;
        for (Mount mount : policy.mounts()) {
            HostPath source = mount.source().orElse(null);
            if (source == null) {
                entries.add(MountEntry.tmpfs(
                        mount.target(), MountTable.SHARED, mount.size().orElseThrow()));
            } else if (mount.kind().equals(Mount.Kind.COPY_ON_WRITE)) {
                entries.add(new MountEntry(
                        Protocol.MOUNT_OVERLAY, Protocol.ENTRY_CALLERS, source, "", mount.target(), layer++));
            } else {
                entries.add(bind(source, mount.target(), mount.kind().equals(Mount.Kind.WRITABLE)));
            }
        }
        return entries;
    }

    /**
     * Returns covers that keep a command from changing later sandboxes' default root, and out of others' private folders
     * and the history.
     */
    static List<MountEntry> guards(SandboxPolicy policy) throws IOException {
        return guards(policy, Map.of());
    }

    /** The same with other sources for some targets. */
    static List<MountEntry> guards(SandboxPolicy policy, Map<String, Path> sources) throws IOException {
        List<MountEntry> covers = new ArrayList<>();
        if (policy.rootfs().isEmpty() && policy.mounts().isEmpty()) {
            return covers;
        }
        HistoryGuard history = new HistoryGuard();
        if (policy.rootfs().isPresent()) {
            history.shownByRoot(policy.rootfs().get().toPath())
                    .filter(path -> !isCovered(path, "", policy))
                    .ifPresent(path -> covers.add(MountEntry.cover(path, "")));
        }
        if (policy.mounts().isEmpty()) {
            return covers;
        }
        Homes trees = DefaultRoot.homes();
        Homes privateHomes = DefaultRoot.privateHomes();
        List<Homes.Holder> holders = new ArrayList<>(trees.holders());
        holders.addAll(privateHomes.holders());
        for (Mount mount : policy.mounts()) {
            Path source = sources.getOrDefault(
                    mount.target(), mount.source().map(HostPath::toPath).orElse(null));
            Object folder = source != null && Files.isDirectory(source) ? Homes.identityOf(source) : null;
            for (Homes.Holder holder : holders) {
                if (!holder.folder().equals(folder)) {
                    continue;
                }
                String path = mount.target() + "/" + HostPath.of(holder.way());
                if (!isCovered(path, mount.target(), policy)
                        && (trees.folders().contains(holder.home())
                                ? !mount.kind().equals(Mount.Kind.READ_ONLY) && trees.claim(holder.home())
                                : privateHomes.first().equals(Optional.of(holder.home())))) {
                    covers.add(MountEntry.cover(path, ""));
                }
            }
            String records = source == null
                    ? null
                    : history.shownBy(source, folder, mount.target()).orElse(null);
            if (records != null && !isCovered(records, mount.target(), policy)) {
                covers.add(MountEntry.cover(records, ""));
            }
        }
        return covers;
    }

    static boolean isHarmlessDevice(Path path) {
        return HARMLESS.containsValue(path.toString());
    }

    private static boolean isCovered(String path, String holder, SandboxPolicy policy) {
        return policy.mounts().stream()
                .anyMatch(mount ->
                        mount.target().length() > holder.length() && (path + "/").startsWith(mount.target() + "/"));
    }

    private static MountEntry bind(HostPath source, String target, boolean writable) throws SandboxException {
        MountEntry entry =
                MountEntry.bind(source, target, Protocol.ENTRY_CALLERS | (writable ? 0 : Protocol.ENTRY_READ_ONLY));
        Map<String, Object> status;
        try {
            status = Files.readAttributes(source.toPath(), "unix:mode,rdev");
        } catch (IOException e) {
            return entry; // the init reports it
        }
        int type = status.get("mode") instanceof Integer mode ? mode & TYPE : 0;
        if (type != CHARACTER_DEVICE && type != BLOCK_DEVICE) {
            return entry;
        }
        String device = type == CHARACTER_DEVICE ? HARMLESS.get(status.get("rdev")) : null;
        if (device == null) {
            throw new SandboxException(Text.printable(entry.toString())
                    + ": it is a device, and none but null, zero, full, random and urandom opens in a sandbox; leave it"
                    + " out, or pass its data through a stream");
        }
        // By its own name, since the source could be replaced by another device before the launch.
        return MountEntry.bind(HostPath.of(device), target, Protocol.ENTRY_DEVICE | Protocol.ENTRY_READ_ONLY);
    }
}
