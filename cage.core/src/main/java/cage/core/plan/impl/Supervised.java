package cage.core.plan.impl;

import cage.api.HostPath;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.User;
import cage.core.host.Host;
import cage.core.seccomp.impl.PidScope;
import cage.core.system.impl.Homes;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** No namespace: Landlock, a stricter filter, and an init that supervises. Each serves one sandbox. */
final class Supervised implements Confinement {
    private static final long SWEEP_NANOS = TimeUnit.MINUTES.toNanos(10);
    private static final AtomicLong LAST_SWEEP = new AtomicLong(System.nanoTime() - SWEEP_NANOS);

    private final Path folder;
    private final Map<String, Path> binds;

    private Supervised(Path folder, Map<String, Path> binds) {
        this.binds = binds;
        this.folder = folder;
    }

    static Supervised of(SandboxPolicy policy) throws SandboxException {
        Host host = Host.current();
        try {
            Map<String, Path> binds = Refusals.check(policy, Identity.of(policy, host));
            Homes homes = DefaultRoot.privateHomes();
            Path home = homes.first().orElseThrow(() -> lacksFolder("a private folder", homes));
            if (host.isRoot()) {
                Homes.letThrough(home);
            }
            // The init takes the name for the prefix of the sandbox's abstract sockets too.
            String name = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
            return new Supervised(home.toRealPath().resolve(name), binds);
        } catch (IOException e) {
            throw e instanceof SandboxException known
                    ? known
                    : new SandboxException("prepare a private folder: " + e, e);
        }
    }

    private static SandboxException lacksFolder(String what, Homes homes) {
        return new SandboxException("landlock isolation needs " + what + ", and can write to none of " + homes.folders()
                + "; name a writable folder in the system property cage.system.dir");
    }

    @Override
    public void require(Ability ability) {
        // It has all but copy-on-write folders and covers, which were refused with the policy.
    }

    @Override
    public boolean hasDoor() {
        return true;
    }

    @Override
    public boolean endsWithInit() {
        return true;
    }

    @Override
    public boolean hasNamespaces() {
        return false;
    }

    @Override
    public int flags() {
        long last = LAST_SWEEP.get();
        long now = System.nanoTime();
        boolean sweeps = now - last >= SWEEP_NANOS && LAST_SWEEP.compareAndSet(last, now);
        return Protocol.PLAN_LANDLOCK | (sweeps ? Protocol.PLAN_SWEEP : 0);
    }

    @Override
    public List<String> protections() {
        return List.of("landlock-files", "supervisor");
    }

    @Override
    public PidScope pids() {
        return PidScope.SUPERVISED;
    }

    @Override
    public User user(SandboxPolicy policy, Identity identity) {
        return identity.onHost();
    }

    @Override
    public Optional<Path> privateFolder() {
        return Optional.of(folder);
    }

    @Override
    public List<MountEntry> proc(SandboxPolicy policy) throws IOException {
        return ProcEntries.ofSupervised(policy);
    }

    /** Each tmpfs becomes a part of the private folder, and each of the policy's binds the path that was judged for it. */
    @Override
    public List<MountEntry> realize(List<MountEntry> table, SandboxPolicy policy, Root root, User user)
            throws IOException {
        Path tree = root instanceof DefaultRoot usual ? usual.tree().orElse(null) : null;
        if (tree == null) {
            throw lacksFolder("a place for the default root's /etc", DefaultRoot.homes());
        }
        if (Host.current().isRoot()) {
            Homes.letThrough(tree.resolve(".."));
        }
        HostPath top = HostPath.of(folder);
        List<MountEntry> entries = new ArrayList<>();
        String home = MountTable.HOME;
        for (MountEntry entry : table) {
            if (entry.kind() == Protocol.MOUNT_TMPFS) {
                String name = entry.target().equals(MountTable.HOME)
                        ? "/home"
                        : "/" + entry.target().substring(1).replace('/', '-');
                entries.add(MountEntry.tmpfs(entry.target(), top + name, 0));
                home = entry.target().equals(MountTable.HOME) ? top + name : home;
            } else if ((entry.flags() & Protocol.ENTRY_CALLERS) != 0) {
                entries.add(MountEntry.bind(
                        HostPath.of(Objects.requireNonNull(binds.get(entry.target()))), entry.target(), entry.flags()));
            } else {
                entries.add(entry);
            }
        }
        for (Map.Entry<String, String> file : NameFiles.accountsOf(user, home).entrySet()) {
            MountEntry cover = MountEntry.cover("/".concat(file.getKey()), file.getValue());
            entries.removeIf(entry ->
                    entry.kind() == Protocol.MOUNT_FILE && entry.target().equals(cover.target()));
            if (policy.mounts().stream().noneMatch(mount -> cover.isAtOrBeneath(mount.target()))) {
                entries.add(cover);
            }
        }
        entries.add(MountEntry.bind(top, top.toString(), 0));
        return entries;
    }
}
